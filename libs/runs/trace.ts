// A run's part of `why` and `impact`.
import { citedNodeKey, FragmentDraft, nodeKey, unversioned } from '#lib/contracts/chain-fragment.js';
import type { TracedPart } from '#lib/contracts/generated/premise/v1/chain_calls.js';
import { CitationKind, type Citation } from '#lib/contracts/generated/premise/v1/common.js';
import { AssumptionStatus, PlanStatus, ReasonKind } from '#lib/contracts/generated/premise/v1/run.js';
import { RunStatus, StepStatus } from '#lib/contracts/generated/premise/v1/run.js';
import { isMapping } from './plan-compiler/fields.js';
import { statusWithoutRepair } from './planning.js';
import { premiseAt, withdrawalsAmong } from './premises.js';
import { currentFrames, pathOf, stepPath, watcherOf } from './queries.js';
import { explain } from './reasons.js';
import { runNotFound } from './run-decider.js';
import type { RunView } from './run-view.js';
import type { Effect, Frame, PlanRecord, StepState } from './state.js';

/** In a larger plan, only the steps that rest on something outside it are drawn. */
const STEPS_DRAWN = 200;
const SOURCES_DRAWN = 20;

/** All that the run rests on. */
export function whyOfRun(id: string, run: RunView): TracedPart {
  return new Drawing(id, run).draw().finish();
}

/** The run, its effects and its cited results, as far as they rest on these. */
export function impactOnRun(id: string, run: RunView, citations: readonly Citation[]): TracedPart {
  const whole = new Drawing(id, run, unversioned).draw();
  const resting = new Map<string, string[]>();
  for (const { from, to } of whole.edges.values())
    resting
      .set(to, resting.get(to) ?? [])
      .get(to)
      ?.push(from);
  const cited = new Set([...run.state.citedResults.values()].map(({ path }) => path));
  const draft = new FragmentDraft();
  for (const start of citations.map(citedNodeKey)) {
    const reached = new Set([start]);
    for (const key of reached) {
      for (const other of resting.get(key) ?? []) reached.add(other);
      const node = whole.nodes.get(key);
      const isResult = node?.kind === 'step' && (key === start || cited.has(node.name));
      if (!node || !(isResult || node.kind === 'run' || node.kind === 'effect')) continue;
      draft.nodes.set(key, node);
      draft.link(key, start);
      if (isResult) draft.goOn({ kind: CitationKind.WORK_RESULT, owner: id, id: node.name, version: 0 });
    }
  }
  return draft.finish();
}

class Drawing {
  private readonly draft = new FragmentDraft();

  constructor(
    private readonly owner: string,
    private readonly run: RunView,
    private readonly asCited: (citation: Citation) => Citation = (citation) => citation,
  ) {}

  draw(): FragmentDraft {
    const { owner, run, draft } = this;
    const { started, status, root, effects } = run.state;
    if (!started) throw runNotFound();
    const text = root.plans.length > 0 ? run.plan().goal : started.agent;
    const fallen = status === RunStatus.ABANDONED || root.happened.some(({ flags }) => flags.length > 0);
    const top = draft.add({ kind: 'run', owner, name: owner, status: RunStatus[status].toLowerCase(), fallen, text });
    for (const frame of currentFrames(run.state)) {
      const above = frame.parent ? this.stepKey(frame.parent.frame, frame.parent.stepId) : top;
      for (const record of frame.plans) draft.link(above, this.drawPlan(frame, record));
    }
    for (const effect of effects.values()) if (effect.order.role === 'step') draft.link(top, this.drawEffect(effect));
    return draft;
  }

  private drawPlan(frame: Frame, record: PlanRecord): string {
    const { owner, draft } = this;
    const { version, cause } = record;
    const plan = this.run.in(frame).plan(version);
    const key = draft.add({
      ...{ kind: 'plan', owner, name: pathOf(frame, `plan ${version}`), version },
      status: PlanStatus[record.status].toLowerCase(),
      fallen: statusWithoutRepair(cause) === RunStatus.ABANDONED,
      text: cause && explain(cause, this.run.content),
    });
    this.citeAll(key, [...record.cites, ...frame.given]);

    const assumed = (name: string): string => nodeKey('assumption', owner, pathOf(frame, name), version);
    for (const [name, { holds, assumedBy }] of plan.assumptions) {
      const status = record.assumptions.get(name) ?? AssumptionStatus.UNKNOWN;
      const fallen = status === AssumptionStatus.BROKEN;
      const drawn = { name: pathOf(frame, name), version, status: AssumptionStatus[status].toLowerCase(), fallen };
      draft.add({ kind: 'assumption', owner, ...drawn, text: holds.source }, assumed(name));
      if (assumedBy.length === 0) draft.link(key, assumed(name));
      for (const id of holds.reads) draft.link(assumed(name), this.drawStep(frame, id, version));
      this.citeAll(assumed(name), record.watched.get(watcherOf({ assumption: name })) ?? []);
    }

    const isWhole = plan.steps.size <= STEPS_DRAWN;
    const needed = new Set(isWhole ? [...plan.steps.values()].flatMap(({ needs }) => needs) : []);
    const parents = new Set(this.run.state.children.map(({ parent }) => parent?.step));
    draft.truncated ||= !isWhole;
    for (const { id: stepId, needs, assumes } of plan.steps.values()) {
      const step = frame.steps.get(stepId);
      const watched = [...(record.watched.get(watcherOf({ stepId })) ?? [])];
      if (!isWhole && !assumes.length && !watched.length && !step?.consulted.length && !parents.has(step)) continue;
      const stepKey = this.drawStep(frame, stepId, version);
      if (!needed.has(stepId)) draft.link(key, stepKey);
      for (const name of assumes) draft.link(stepKey, assumed(name));
      for (const need of isWhole ? needs : []) draft.link(stepKey, this.stepKey(frame, need, version));
      this.citeAll(stepKey, watched);
    }
    return key;
  }

  private drawStep(frame: Frame, id: string, planVersion: number): string {
    const { owner, run, draft } = this;
    const step = frame.steps.get(id);
    if (!step) return this.stepKey(frame, id);
    const tool = run.in(frame).plan(planVersion).steps.get(id)?.contract?.name;
    if (step.planVersion > planVersion) {
      const former = { name: pathOf(frame, id), version: planVersion, status: 'replaced', text: tool };
      return draft.add({ kind: 'step', owner, ...former }, this.stepKey(frame, id, planVersion));
    }
    const { cause, cites, consulted } = step;
    const isTold = cause && cause.kind !== ReasonKind.PLAN_ENDED;
    const key = draft.add({
      ...{ kind: 'step', owner, name: pathOf(frame, id), status: StepStatus[step.status].toLowerCase() },
      fallen: withdrawalsAmong(run.state, cites).length > 0,
      text: isTold ? explain(cause, run.content) : tool,
    });
    this.citeAll(key, consulted);
    for (const { name, text } of this.sourcesOf(step))
      draft.link(key, draft.add({ kind: 'source', owner: '', name, text }));
    return key;
  }

  private drawEffect({ id, order, tool, status, flags, cites, inputContent }: Effect): string {
    const { owner, draft } = this;
    const drawn = { name: tool, status, fallen: flags.length > 0, text: this.run.text(inputContent) };
    const key = draft.add({ kind: 'effect', owner, ...drawn }, nodeKey('effect', owner, stepPath(order), id));
    draft.link(key, this.drawStep(order.frame, order.stepId, order.planVersion));
    this.citeAll(key, new Set([...cites, ...flags.map(({ premise }) => premise)]));
    return key;
  }

  private sourcesOf({ evidence }: StepState): { name: string; text: string | undefined }[] {
    const items = evidence.filter(Boolean).flatMap((id) => this.run.json(id));
    this.draft.truncated ||= items.length > SOURCES_DRAWN;
    return items.slice(0, SOURCES_DRAWN).flatMap((item) => {
      if (!isMapping(item) || typeof item.source !== 'string') return [];
      const name = `${item.source}${typeof item.line === 'number' ? `:${item.line}` : ''}`.toWellFormed();
      return [{ name, text: typeof item.quote === 'string' ? item.quote : undefined }];
    });
  }

  /** What a condition read is cited at the version that it first had. */
  private citeAll(from: string, numbers: Iterable<number>): void {
    for (const number of numbers) {
      const { citation, firstVersion } = premiseAt(this.run.state, number);
      this.draft.cite(from, this.asCited({ ...citation, version: citation.version || firstVersion }));
    }
  }

  /** A step that a later plan has replaced is a node of its own, so that the later one does not seem to rest on its grounds. */
  private stepKey(frame: Frame, id: string, planVersion: number = Infinity): string {
    const isReplaced = (frame.steps.get(id)?.planVersion ?? 0) > planVersion;
    return nodeKey('step', this.owner, pathOf(frame, id), isReplaced ? planVersion : 0);
  }
}
