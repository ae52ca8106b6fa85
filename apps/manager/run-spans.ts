import { RunStatus } from '#lib/contracts/generated/premise/v1/run.js';
import type { RunEvent } from '#lib/contracts/generated/premise/v1/run_events.js';
import type { Address } from '#lib/log/decider.js';
import { activeTracer, traced, type Attributes } from '#lib/platform/tracing.js';
import type { RunState } from '#lib/runs/state.js';
import type { OpenAttempt } from './dispatcher.js';

function naming({ tenant, id }: Address): Attributes {
  return { 'premise.tenant': tenant, 'premise.run.id': id };
}

/** `commit` gets the traceparent to store. All that the run does goes under it, whichever replica then owns the run. */
export function traceStart<T>(
  address: Address,
  parent: string,
  commit: (traceparent: string) => Promise<T>,
): Promise<T> {
  return traced(
    () => ({
      name: 'start_run',
      kind: 'server',
      parent,
      attributes: { ...naming(address), 'messaging.system': 'nats' },
    }),
    (span) => commit(span?.traceparent ?? parent),
  );
}

/** The time from an order to its claim, in the manager and on the queue. */
export function traceWait({ address, assignee, offer, traceparent, orderedAtMs }: OpenAttempt, nowMs: number): void {
  if (!traceparent) return;
  activeTracer()?.record({
    name: `send ${assignee.name}`,
    kind: 'producer',
    parent: traceparent,
    startedAtMs: orderedAtMs,
    endedAtMs: nowMs,
    attributes: {
      ...naming(address),
      'messaging.system': 'nats',
      'messaging.operation.name': 'send',
      'messaging.destination.name': assignee.name,
      'premise.order': offer.order,
      'premise.attempt': offer.attempt,
    },
  });
}

/** The whole run, once it has ended. It is made from the log, since a run outlives processes. */
export function traceEnd(address: Address, events: readonly RunEvent[], state: RunState): void {
  const tracer = activeTracer();
  const ended = tracer && events.find(({ event }) => event?.$case === 'runEnded')?.event;
  if (ended?.$case !== 'runEnded' || !state.started?.traceparent) return;
  const { agent, traceparent } = state.started;
  const status = RunStatus[ended.value.status].toLowerCase();
  tracer?.record({
    name: `invoke_workflow ${agent}`.trim(),
    parent: traceparent,
    startedAtMs: state.startedAtMs,
    endedAtMs: state.endedAtMs,
    failure: [RunStatus.SUCCEEDED, RunStatus.CANCELLED].includes(ended.value.status) ? undefined : status,
    attributes: {
      ...naming(address),
      'gen_ai.operation.name': 'invoke_workflow',
      'gen_ai.workflow.name': agent || undefined,
      'premise.run.status': status,
    },
  });
}
