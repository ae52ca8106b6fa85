import type { ContentId, ContentReader } from '#lib/contracts/decision.js';
import type { Budget } from '#lib/contracts/generated/premise/v1/common.js';
import { StepStatus } from '#lib/contracts/generated/premise/v1/run.js';
import type { Contract } from '#lib/contracts/generated/premise/v1/worker.js';
import { parseJson, type Json } from '#lib/contracts/json.js';
import { utf8 } from '#lib/contracts/text.js';
import { storedPlan } from './plan-store.js';
import type { Plan, PlanStep, Scope, Task } from './plan.js';
import { known } from './queries.js';
import type { Frame, Order, RunState, StepState } from './state.js';

/** Up to this size, to parse again costs less than to remember. */
const REPARSED_BYTES = 64;
const parsed = new WeakMap<Uint8Array, Json>();
const gathered = new WeakMap<StepState, Json[]>();

/** A run's state together with its content, as seen from one of its frames. */
export class RunView {
  constructor(
    readonly state: RunState,
    readonly content: ContentReader,
    readonly frame: Frame = state.root,
  ) {}

  in(frame: Frame): RunView {
    return frame === this.frame ? this : new RunView(this.state, this.content, frame);
  }

  /** Content as JSON. No content is null. */
  json(id: ContentId): Json {
    if (id === 0) return null;
    const bytes = this.content.read(id);
    if (bytes.length <= REPARSED_BYTES) return parseJson(bytes);
    if (!parsed.has(bytes)) parsed.set(bytes, parseJson(bytes));
    return parsed.get(bytes) ?? null;
  }

  /** Content as the text that it was given in. No content is empty. */
  text(id: ContentId): string {
    return id === 0 ? '' : utf8(this.content.read(id));
  }

  plan(version: number = this.frame.plans.length): Plan {
    const { sourceContent, contractsContent } = known(this.frame.plans[version - 1], `plan ${version}`);
    if (sourceContent === 0) return this.writtenInParent().plan;
    return storedPlan(this.content.read(sourceContent), this.content.read(contractsContent));
  }

  /** The first plan of a child, where its parent's step spells it out. */
  writtenInParent(): Extract<Task, { kind: 'plan' }> {
    const task = this.stepOf(known(this.frame.parent, 'parent'))?.task;
    return known(task?.kind === 'plan' ? task : undefined, 'plan inside a step');
  }

  /** Every version so far. */
  plans(): Plan[] {
    return this.frame.plans.map(({ version }) => this.plan(version));
  }

  /** Undefined unless the order is to give a step's output. */
  stepOf({ step, frame, planVersion }: Order): PlanStep | undefined {
    return step && this.in(frame).plan(planVersion).steps.get(step.id);
  }

  /** The contract that a tool had in the plan that an order comes from. */
  contractOf(order: Order, name: string): Contract {
    if (order.effect) return this.contractOf(order.effect.order, name);
    return known(this.in(order.frame).plan(order.planVersion).contracts.get(name), `contract for ${name}`);
  }

  /** The tightest limit that any version has set, since a repair cannot widen one. */
  budget(dimension: keyof Budget): number {
    let least = this.frame.budget?.[dimension] ?? Infinity;
    for (const { version } of this.frame.plans) least = Math.min(least, this.plan(version).budget[dimension] ?? least);
    return least;
  }

  /** Of all the run's files, whether or not this frame has them. */
  fileNames(): string[] {
    return (this.json(this.state.started?.fileNamesContent ?? 0) ?? []) as string[];
  }

  output(stepId: string): Json | undefined {
    const step = this.frame.steps.get(stepId);
    if (step?.status !== StepStatus.SUCCEEDED) return undefined;
    if (!step.items) return this.json(step.outputs[0] ?? 0);
    const outputs = gathered.get(step) ?? step.outputs.map((id) => this.json(id));
    gathered.set(step, outputs);
    return outputs;
  }

  /** As `output`, but in the text that the worker gave, and empty for none. */
  outputText({ status, items, outputs }: StepState): string {
    if (status !== StepStatus.SUCCEEDED) return '';
    return items ? `[${outputs.map((id) => this.text(id)).join(',')}]` : this.text(outputs[0] ?? 0);
  }

  /** What expressions read, for the plan or for one item of a step. */
  scope(nowMs: number, of?: { stepId: string; item: number | undefined }): Scope {
    const { frame, state } = this;
    const names = this.fileNames();
    const observed = [...state.observations].map(([name, id]): [string, Json] => [name, this.json(id)]);
    const scope = {
      input: this.json(frame.inputContent),
      stepOutput: (id: string) => this.output(id),
      files: frame.parent ? frame.files.map((index) => known(names[index], 'such file')) : names,
      observations: Object.fromEntries(observed),
      nowMs,
    };
    if (of?.item === undefined) return scope;
    const items = this.json(frame.steps.get(of.stepId)?.items?.content ?? 0) as Json[];
    return { ...scope, item: items[of.item], index: of.item };
  }
}
