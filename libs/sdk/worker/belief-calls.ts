import { hash } from 'node:crypto';
import { CONCLUSIONS } from '#lib/contracts/citations.js';
import { BeliefStatus } from '#lib/contracts/generated/premise/v1/belief.js';
import type * as wire from '#lib/contracts/generated/premise/v1/belief_service.js';
import { AGENT_BELIEF_CALLS, type AgentBeliefs } from '../agent-beliefs.js';
import { Workspace } from '../beliefs/workspace.js';
import type { ServiceCall } from '../client/client.js';
import type { Cited } from './cited.js';
import type { ServiceCalls } from './service-calls.js';

const WRITES = ['PutHypotheses', 'ReportEvidence', 'NextExperiment', 'RenewLease', 'ReleaseLease', 'StartSearch'];
const CITING = ['GetHypothesis', 'ListHypotheses', 'ExplainHypothesis'];

/** The same for a write in every attempt, and so fit for the ids of results that have no lease. */
function withIds(request: object, seed: string): object {
  const { evidence } = request as Partial<wire.ReportEvidenceRequest>;
  const idOf = (index: number): string => hash('sha256', `${seed} ${index}`).slice(0, 16);
  return {
    ...request,
    evidence: evidence?.map((draft, index) => (draft.id || draft.lease ? draft : { ...draft, id: idOf(index) })),
  };
}

type Read = Partial<wire.GetHypothesisResponse & wire.ListHypothesesResponse & wire.ExplainHypothesisResponse>;

/** The conclusions that an answer gives of the present. */
function conclusionsIn(request: object, response: Read): wire.BeliefBrief[] {
  const { at } = request as { at?: wire.BeliefTime };
  if (at?.knownAtMs || at?.validAtMs) return [];
  const { hypothesis, hypotheses = [], grounds = [] } = response;
  return [hypothesis, ...hypotheses, grounds[0]?.hypothesis].flatMap((each) =>
    each && CONCLUSIONS.includes(BeliefStatus[each.status]) ? [each] : [],
  );
}

/** One workspace, for one attempt. With `cites`, the attempt relies on each conclusion that it reads. */
export function agentBeliefs(calls: ServiceCalls, name: string, cited: Cited, cites: boolean): AgentBeliefs {
  const call: ServiceCall = async (method, given, options) => {
    const response = await calls.call(method, given, options, {
      writes: WRITES.includes(method.name),
      send: (link, offer, work, request, signal) => link.beliefs?.(offer, work, method, request, signal),
      // A tool may ask for the next experiment again and again, and its calls cannot be told apart between attempts.
      identify: (request, { content, place }) =>
        ({ ...withIds(request as object, place ?? content), ...(place && { key: place }) }) as typeof request,
    });
    const read = cites && CITING.includes(method.name) ? conclusionsIn(given as object, response as Read) : [];
    cited.add(read.map(({ id, version }) => ({ kind: 'belief', owner: name, id, version })));
    // It knows of what it has changed itself.
    const changed =
      (response as { changes?: wire.BeliefChanges }).changes?.first.filter(({ version }) => version > 1) ?? [];
    cited.drop(changed.map(({ id, version }) => ({ kind: 'belief', owner: name, id, version: version - 1 })));
    return response;
  };
  const workspace = new Workspace(call, name);
  const offered = AGENT_BELIEF_CALLS.map((each) => [each, workspace[each].bind(workspace)] as const);
  return { name, ...Object.fromEntries(offered) } as AgentBeliefs;
}
