import { Role } from '#lib/contracts/generated/premise/v1/access_service.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { SERVICES } from '../grpc-transport.js';
import { hasRole, roleName, type Identity } from './identity.js';

type Service = (typeof SERVICES)[number];
type Rights = { [Each in Service as Each['name']]: Record<Capitalize<keyof Each['methods'] & string>, Role> };

const { UNSPECIFIED: ANY_ROLE, READER, SUBMITTER, APPROVER, WORKER, ADMIN, OPERATOR } = Role;

/** The role that each method needs. A method that is left out does not compile. docs/access.md lists them. */
export const RIGHTS: Rights = {
  RunService: {
    ...{ GetRun: READER, ListRuns: READER, WatchRun: READER, GetPlan: READER },
    ...{ ListWorkOrders: READER, GetWorkOrder: READER, GetCall: READER },
    ...{ SubmitRun: SUBMITTER, CancelRun: SUBMITTER, SendObservation: SUBMITTER, ForkRun: SUBMITTER },
    SettleStep: APPROVER,
  },
  AskService: { ListAsks: READER, GetAsk: READER, AnswerAsk: APPROVER },
  TriggerService: {
    ...{ GetTrigger: READER, ListTriggers: READER },
    ...{ PutTrigger: ADMIN, PauseTrigger: ADMIN, DeleteTrigger: ADMIN },
  },
  MemoryService: {
    ...{ Recall: READER, GetMemory: READER, GetWindow: READER, GetScope: READER, ListScopes: READER },
    ...{ Remember: SUBMITTER, ReviseMemory: SUBMITTER, AddReadings: SUBMITTER, SetConsent: SUBMITTER },
    ...{ SetMemoryPolicy: ADMIN, CompactScope: ADMIN, EraseSubject: ADMIN },
  },
  BeliefService: {
    ...{ GetHypothesis: READER, ListHypotheses: READER, GetWorkspace: READER, ListWorkspaces: READER },
    ...{ GetFrontier: READER, ExplainHypothesis: READER, GetNarrative: READER, GetActivity: READER },
    ExportWorkspace: READER,
    ...{ PutHypotheses: SUBMITTER, ReportEvidence: SUBMITTER, RetractEvidence: SUBMITTER, StartSearch: SUBMITTER },
    ...{ NextExperiment: SUBMITTER, RenewLease: SUBMITTER, ReleaseLease: SUBMITTER },
    ...{ ConfigureWorkspace: SUBMITTER, ImportWorkspace: SUBMITTER },
  },
  ChainService: { Why: READER, Impact: READER },
  WorkerService: { Work: WORKER },
  AccessService: { GetCaller: ANY_ROLE, CreateKey: ADMIN, ListKeys: ADMIN, RevokeKey: ADMIN },
  OperationsService: { ListStuck: ADMIN, RetryStuck: ADMIN, ReleaseHeld: ADMIN, RecordEffectKey: ADMIN },
  AdminService: { ListAgents: READER, RemoveAgent: ADMIN, Rebuild: OPERATOR },
};

const BY_PATH = new Map<string, Role>(
  Object.entries(RIGHTS).flatMap(([service, methods]) =>
    Object.entries<Role>(methods).map(([method, role]) => [`/premise.v1.${service}/${method}`, role] as const),
  ),
);

/** Refuses a caller who may not call the method at this gRPC path. */
export function checkRight(identity: Identity, path: string): void {
  const role = BY_PATH.get(path) ?? OPERATOR;
  if (role !== ANY_ROLE) checkRole(identity, role, path.slice(path.lastIndexOf('/') + 1));
}

export function checkRole(identity: Identity, role: Role, what: string): void {
  if (hasRole(identity, role)) return;
  const held = identity.roles.map(roleName).join(', ');
  throw new PremiseError('forbidden', `${what} needs the role ${roleName(role)}, and this credential has ${held}`);
}
