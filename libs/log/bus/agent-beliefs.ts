import type { WorkspaceMethodName } from '#lib/contracts/belief-methods.js';
import type * as wire from '#lib/contracts/generated/premise/v1/belief_service.js';
import { ContractKind } from '#lib/contracts/generated/premise/v1/worker.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { ServiceLink } from '#lib/sdk/worker/link.js';
import { BeliefCaller } from './belief-caller.js';
import type { BusClient } from './bus-client.js';

const READS = ['getHypothesis', 'listHypotheses', 'getWorkspace', 'getFrontier', 'explainHypothesis', 'getNarrative'];
const WRITES = ['putHypotheses', 'reportEvidence', 'nextExperiment', 'renewLease', 'releaseLease', 'startSearch'];

type AnyRequest = { workspace: string } & Partial<
  wire.PutHypothesesRequest & wire.ReportEvidenceRequest & wire.NextExperimentRequest
>;

/** Every place in which a request says who speaks. */
function spokenBy(reporter: string, request: AnyRequest): AnyRequest & { reporter: string } {
  const { hypotheses, evidence, next, taker } = request;
  return {
    ...request,
    reporter,
    hypotheses: hypotheses?.map((draft) => ({ ...draft, prior: draft.prior && { ...draft.prior, agent: reporter } })),
    evidence: evidence?.map((draft) => ({ ...draft, reporter })),
    next: next && { ...next, reporter },
    taker: taker && { ...taker, reporter },
  };
}

/** Carries each call under the agent's own name, so that one agent cannot make a quorum. It cannot retract or configure. */
export function agentBeliefLink(bus: BusClient): ServiceLink {
  return async ({ tenant, runId }, { isolated, ...work }, method, request, signal) => {
    const name = method.name.replace(/^./, (first) => first.toLowerCase());
    if (!READS.includes(name) && !WRITES.includes(name))
      throw new PremiseError('refused', `an agent cannot call ${method.name}`);
    if (isolated && WRITES.includes(name)) throw new PremiseError('refused', 'isolated work cannot change beliefs');
    if (!(await bus.hasStarted()))
      throw new PremiseError('setup_failed', 'no belief service has been started: run `premise serve belief`');
    signal.throwIfAborted();
    const reporter = work.kind === ContractKind.TOOL ? `run:${runId}` : `agent:${work.name}`;
    const sent = spokenBy(reporter, request as AnyRequest);
    return new BeliefCaller(bus, tenant).toWorkspace(name as WorkspaceMethodName, sent, {
      patienceMs: 0,
      signal,
      traceparent: work.traceparent,
    }) as Promise<never>;
  };
}
