import type { PlanFile, StepFile } from '#lib/contracts/plan-file.js';
import { jsonSchemaOf, type InputOf, type Schema } from '#lib/contracts/standard-schema.js';
import type { Named, Typed } from '../definitions.js';
import { nameOf } from '../worker/agent-requests.js';
import { cel, conditionOf, member, reference, refusal, stepIdOf, templateOf, text } from './references.js';
import type { Ref, Standing, Template } from './references.js';

/** What `cel` gives, a reference to a boolean, or a boolean. */
export type Condition = Standing<boolean> | boolean;

/** What `assume` gives. */
export interface Assumption {
  readonly assumption: string;
}

export interface PlanOptions extends Pick<PlanFile, 'goal' | 'budget' | 'maxRepairs' | 'deadlineMs'> {
  tools?: readonly Named[];
  planner?: Named;
}

type PlainKeys =
  | 'objective'
  | 'join'
  | 'concurrency'
  | 'budget'
  | 'retries'
  | 'backoffMs'
  | 'timeoutMs'
  | 'idempotent'
  | 'rerun'
  | 'expiresMs'
  | 'onExpiry'
  | 'maxHandoffs'
  | 'isolated';

/** The fields of a step, as in a plan file, with definitions for names and references for expressions. */
export interface StepOptions<S extends Schema = Schema> extends Pick<StepFile, PlainKeys> {
  needs?: readonly Standing<unknown>[];
  assumes?: readonly Assumption[];
  when?: Condition;
  approval?: Condition;
  completeWhen?: Condition | readonly Condition[];
  expect?: Condition | readonly Condition[];
  /** The manager checks its JSON Schema. No worker sees it, so it has no refinements, defaults or transforms. */
  outputSchema?: S;
  files?: Template<readonly string[]>;
  resources?: Template<readonly string[]>;
  key?: Template<string>;
  tools?: readonly Named[];
  delegates?: readonly Named[];
  handoffs?: readonly Named[];
  compensate?: Named | { tool: Named; input?: unknown };
}

/** A definition, the name of a tool, or the kind and name of what another worker serves. */
export type Target<I, O> = Typed<I, O> | string;

/** Each method adds a step, and gives a reference to its output. None needs `this`. */
export interface PlanBuilder<Input> {
  /** The run's input, as it was sent. */
  readonly input: Ref<Input>;
  readonly cel: typeof cel;
  readonly text: typeof text;
  readonly assume: (id: string, holds: Condition, options?: { maxAgeMs?: number }) => Assumption;
  readonly step: <I, O>(id: string, target: Target<I, O>, input: Template<NoInfer<I>>, options?: StepOptions) => Ref<O>;
  /** One work order for each item. */
  readonly forEach: <Item, I, O>(
    id: string,
    items: Standing<readonly Item[]> | readonly Item[],
    target: Target<I, O>,
    input: (item: Ref<Item>, index: Ref<number>) => Template<NoInfer<I>>,
    options?: StepOptions,
  ) => Ref<O[]>;
  readonly ask: <S extends Schema = Schema>(
    id: string,
    question: Template<string>,
    options?: StepOptions<S> & { input?: unknown; defaultAnswer?: Template<InputOf<S>> },
  ) => Ref<InputOf<S>>;
  readonly sleep: (id: string, durationMs: Template<number>, options?: StepOptions) => Ref<null>;
  readonly sleepUntil: (id: string, time: Template<number | string> | Date, options?: StepOptions) => Ref<null>;
  readonly waitFor: <S extends Schema = Schema>(id: string, name: string, options?: StepOptions<S>) => Ref<InputOf<S>>;
  /** Any other step, as it stands in a plan file. Its strings are templates. */
  readonly add: <O = unknown>(step: StepFile) => Ref<O>;
}

const list =
  <T>(convert: (item: never) => T) =>
  (given: unknown): T[] =>
    [given].flat().map((item) => convert(item as never));

const CONVERSIONS: Partial<Record<string, (given: never) => unknown>> = {
  needs: list(stepIdOf),
  assumes: list(({ assumption }: Assumption) => assumption),
  ...{ when: conditionOf, approval: conditionOf, completeWhen: list(conditionOf), expect: list(conditionOf) },
  ...{ tools: list(nameOf), delegates: list(nameOf), handoffs: list(nameOf) },
  ...{ input: templateOf, defaultAnswer: templateOf, files: templateOf, resources: templateOf, key: templateOf },
  outputSchema: (schema: Schema) => jsonSchemaOf(schema, 'input'),
  compensate: (given: NonNullable<StepOptions['compensate']>) =>
    typeof given === 'object' && 'tool' in given ? fieldsOf({ ...given, tool: nameOf(given.tool) }) : nameOf(given),
};

/** Gives a plain plan. What `build` returns is the plan's result. */
export function buildPlan<Input = unknown>(
  options: string | PlanOptions,
  build: (builder: PlanBuilder<Input>) => unknown,
): PlanFile {
  const steps = new Map<string, StepFile>();
  const assumptions = new Map<string, string | { holds: string; maxAgeMs: number }>();
  const add = (step: StepFile): never => {
    if (steps.has(step.id)) throw refusal(`two steps have the id ${JSON.stringify(step.id)}`);
    steps.set(step.id, step);
    return reference(member('steps', step.id), step.id);
  };
  const step = (id: string, task: object, rest: object = {}): never => add({ id, ...task, ...fieldsOf(rest) });

  const result = build({
    ...{ cel, text, add, input: reference('input') },
    assume(id, condition, { maxAgeMs } = {}) {
      if (assumptions.has(id)) throw refusal(`two assumptions have the id ${JSON.stringify(id)}`);
      const holds = String(conditionOf(condition));
      assumptions.set(id, maxAgeMs === undefined ? holds : { holds, maxAgeMs });
      return { assumption: id };
    },
    step: (id, target, input, rest) => step(id, taskOf(target), { input, ...rest }),
    forEach(id, items, target, inputOf, rest) {
      const input = inputOf(reference('item'), reference('index'));
      return step(id, { ...taskOf(target), forEach: templateOf(items) }, { input, ...rest });
    },
    ask: (id, question, rest) => step(id, { question: templateOf(question) }, rest),
    sleep: (id, durationMs, rest) => step(id, { sleepMs: templateOf(durationMs) }, rest),
    sleepUntil: (id, time, rest) => step(id, { sleepUntil: templateOf(time) }, rest),
    waitFor: (id, name, rest) => step(id, { waitFor: name }, rest),
  });
  if (result instanceof Promise) throw refusal('its function cannot be async; await what it needs first');

  const { planner, ...head } = typeof options === 'string' ? ({ goal: options } as PlanOptions) : options;
  return {
    ...(fieldsOf(head) as Pick<PlanFile, 'goal'>),
    ...(planner !== undefined && { planner: nameOf(planner) }),
    ...(assumptions.size > 0 && { assumptions: Object.fromEntries(assumptions) }),
    steps: [...steps.values()],
    ...(result !== undefined && { result: templateOf(result) }),
  };
}

/** A specialist gets what its definition lists, as when it is run by name, unless the step says otherwise. */
function taskOf(target: Target<unknown, unknown>): object {
  if (typeof target === 'string') return { tool: target };
  const { tools, delegates, handoffs, budget } = target as StepOptions;
  const lent = target.kind === 'specialist' ? fieldsOf({ tools, delegates, handoffs, budget }) : {};
  return { [target.kind]: target.name, ...lent };
}

function fieldsOf(options: object): object {
  const given = Object.entries(options).filter(([, value]) => value !== undefined) as [string, never][];
  return Object.fromEntries(given.map(([key, value]) => [key, CONVERSIONS[key]?.(value) ?? value]));
}
