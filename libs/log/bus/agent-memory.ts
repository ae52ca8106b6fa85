import { scopeId } from '#lib/contracts/aggregate-ids.js';
import {
  MemoryServiceDefinition,
  Revision,
  type AgentCaller,
  type ReviseMemoryRequest,
} from '#lib/contracts/generated/premise/v1/memory_service.js';
import { MEMORY_HOLD_MS, memoryMethods } from '#lib/contracts/memory-methods.js';
import type { Method } from '#lib/contracts/methods.js';
import { checkName } from '#lib/memory/checks.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { ServiceLink } from '#lib/sdk/worker/link.js';
import type { BusClient } from './bus-client.js';
import { callMethod } from './caller.js';

interface AgentRequest extends Partial<Pick<ReviseMemoryRequest, 'revision'>> {
  scope: string;
  agent: AgentCaller | undefined;
}

const { remember, recall, getMemory, getWindow, reviseMemory } = MemoryServiceDefinition.methods;

/** The methods whose requests can say that an agent asks. Any other would act with a client's rights. */
const OFFERED = new Map<string, unknown>([
  [remember.name, memoryMethods.remember],
  [recall.name, memoryMethods.recall],
  [getMemory.name, memoryMethods.getMemory],
  [getWindow.name, memoryMethods.getWindow],
  [reviseMemory.name, memoryMethods.reviseMemory],
]);

/** Carries each call as an agent's, with the tenant and the subject that the manager gave, whatever the request says. */
export function agentMemoryLink(bus: BusClient): ServiceLink {
  return async ({ tenant }, { subject, isolated, traceparent }, { name }, given, signal) => {
    const method = OFFERED.get(name) as Method<AgentRequest, never> | undefined;
    if (!method) throw new PremiseError('refused', `an agent cannot call ${name}`);
    const request: AgentRequest = { ...(given as AgentRequest), agent: { subject } };
    checkName('the scope', request.scope);
    if (isolated && (name === remember.name || (name === reviseMemory.name && request.revision !== Revision.CONFIRM)))
      throw new PremiseError('refused', 'isolated work cannot write to memory');
    if (!(await bus.hasStarted()))
      throw new PremiseError('setup_failed', 'no memory service has been started: run `premise serve memory`');
    signal.throwIfAborted();
    const target = { tenant, id: scopeId(request.scope) };
    return callMethod(bus, method, target, request, { patienceMs: 0, holdMs: MEMORY_HOLD_MS, signal, traceparent });
  };
}
