import { usageOf, type Cost } from '#lib/contracts/amounts.js';
import { limits, NAME_PATTERN, VERSION_PATTERN } from '#lib/contracts/limits.js';
import type { BudgetFile, JsonSchema, PlanFile } from '#lib/contracts/plan-file.js';
import { jsonSchemaOf, type InputOf, type OutputOf, type Schema } from '#lib/contracts/standard-schema.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import type { AgentBeliefs } from './agent-beliefs.js';
import type { AgentMemory } from './agent-memory.js';
import type { Citation, CitingOptions, Withdrawal } from './chain/types.js';
import type { Reason } from './run.js';

/** What every tool, specialist and planner is told about its work. */
export interface WorkContext {
  readonly tenant: string;
  readonly runId: string;
  /** Empty for a planner. In a child it follows the child's path, as in `trip/book`. */
  readonly stepId: string;
  /** Counts from 1. */
  readonly attempt: number;
  /** Whose data the run is about, or empty. */
  readonly subject: string;
  /** A W3C trace context for calls to other systems: this work's span if it is traced, or else the run's, or empty. */
  readonly traceparent: string;
  /** The files that the work order names, and no others. */
  readonly files: ReadonlyMap<string, Uint8Array>;
  /** Aborted once the attempt is over: timed out, replaced, withdrawn, or handed back by a worker that stops. */
  readonly signal: AbortSignal;
  /** Why the manager sent the last result back. */
  readonly sentBack: string | undefined;
  /** Adds something in support of the result. Conditions read the list as `evidence`. */
  addEvidence(evidence: Evidence): void;
  /** Adds to what this work has cost. Inside a call with a `cost`, it replaces that estimate. */
  addUsage(usage: Cost): void;
  /** A secret from this worker's config, if the definition lists it. It is struck from all that the worker sends. */
  credential(name: string): string;
  /** A scope of memory, with an agent's rights and this run's subject. Each record that is read is cited. */
  memory(scope: string, options?: CitingOptions): AgentMemory;
  /** A graph of hypotheses, in which this work reports under its own name. Each conclusion that is read is cited. */
  beliefs(workspace: string, options?: CitingOptions): AgentBeliefs;
  /** Its later effects, its children and its result rest on these, each of which needs its version. If one is withdrawn, the gate refuses. */
  cite(citations: readonly Citation[]): void;
  /** What it does from now on no longer rests on these. */
  uncite(citations: readonly Citation[]): void;
  /** Records which prompt, model or context compiler shaped the result. */
  setVersions(versions: ModelVersions): void;
}

export interface ModelVersions {
  prompt?: string;
  model?: string;
  compiler?: string;
}

/** One text that watchers of the run see as it is written. */
export interface TextStream {
  write(text: string): void;
  /** Resolves once all of it is in the log, or the attempt is over. */
  end(): Promise<void>;
}

/** What a worker knows of a tool or an agent. */
export interface Description {
  name: string;
  description: string;
  input: JsonSchema | undefined;
  output?: JsonSchema;
  effect: boolean;
  /** For a specialist: what it is given when it is run by name. */
  tools?: readonly string[];
  delegates?: readonly string[];
  budget?: BudgetFile;
}

export interface Evidence {
  /** Where it comes from, such as a file or a URL. */
  source: string;
  line?: number;
  quote?: string;
  data?: unknown;
}

export interface ToolContext extends WorkContext {
  /** For an effect: the same for every try of this call. Empty for a read-only tool. */
  readonly idempotencyKey: string;
}

/** What specialists and planners can do besides. A later attempt gets finished calls from the journal. */
export interface AgentContext extends WorkContext {
  readonly objective: string;
  readonly allowedTools: readonly string[];
  /** `steps` counts tool calls. */
  readonly budget: { steps?: number; tokens?: number; usd?: number };
  /** What the step asks of the result, besides the specialist's own schema. */
  readonly outputSchema: JsonSchema | undefined;
  readonly completeWhen: readonly string[];
  /** The specialists that it may hand off to, and the agents that it may start as children. */
  readonly handoffs: readonly string[];
  readonly delegates: readonly string[];
  /** Set when another specialist has handed this order over. */
  readonly receipt: { number: number; from: string; note: string } | undefined;
  /** Its calls of effects are only proposed, and give null. */
  readonly isolated: boolean;
  /** Calls a tool that the work order allows and this worker has. While it waits for approval, the slot is free. */
  call<I, O>(tool: Tool<I, O, never, unknown>, input: NoInfer<I>): Promise<O>;
  call(tool: string, input: unknown): Promise<unknown>;
  /** Runs something costly, such as a model call, and journals its JSON result. `cost` is reserved first. */
  journal<T>(name: string, work: () => T | Promise<T>, options?: { cost?: Cost; versions?: ModelVersions }): Promise<T>;
  /** Begins a text for watchers. Begin it inside `journal`, or a replay shows it again. */
  stream(): TextStream;
  /** A tool or an agent that the work order names, if this worker has it. A planner may ask of any. */
  describe(named: Named): Description | undefined;
  /** Gives a person's answer. The slot is free meanwhile. */
  ask<T = unknown, S extends Schema = Schema>(question: string | Question<S>): Promise<OutputOf<S, T>>;
  /** Gives the result of a child. The slot is free meanwhile. */
  delegate<T = unknown>(child: Delegation): Promise<T>;
  /** Ends this specialist's part. The receiver's result is the step's. */
  handOff(to: Named, input?: unknown, note?: string): Promise<never>;
  /** Ends this specialist's part. A person is shown the note and the input, and gives the step's result. */
  escalate(note: string, input?: unknown): Promise<never>;
  /** Frees the slot. The work starts again after `durationMs`, on any worker, and passes this point. */
  sleep(durationMs: number): Promise<void>;
}

/** A definition, or its name. */
export type Named = string | { readonly name: string };

export interface Question<S extends Schema = Schema> {
  text: string;
  /** What the person is shown with it. */
  input?: unknown;
  /** What the answer must meet. */
  schema?: S;
  /** Default: the step's `expiresMs`, or seven days. */
  expiresMs?: number;
  /** The answer if it expires. */
  defaultAnswer?: unknown;
}

/** A child gets only what is named here, and only from what its parent has. Give `agent` or `plan`. */
export interface Delegation {
  /** A specialist or planner among the work order's delegates. */
  agent?: Named;
  plan?: PlanFile | string;
  input?: unknown;
  /** Default: none for an agent, and the parent's for a plan. */
  tools?: readonly Named[];
  /** Whom a specialist may delegate to in turn. */
  delegates?: readonly Named[];
  files?: readonly string[];
  /** Besides the parent's, which it shares. */
  budget?: BudgetFile;
}

interface Described<In extends Schema = Schema> {
  name: string;
  /** A run keeps the version it began with. Default "1". */
  version?: string;
  description?: string;
  /** Zod or JSON Schema. Input that fails it is refused before anything runs. */
  input?: In;
  /** How many of its work orders one worker takes at once. Default: the worker's own setting. */
  slots?: number;
  /** The credentials that it may read. */
  credentials?: readonly string[];
}

export interface ToolOptions<I, O, In extends Schema = Schema, Out extends Schema = Schema> extends Described<In> {
  output?: Out;
  /** The tool changes the world, so each call passes the manager's gate. Default false. */
  effect?: boolean;
  /** Trying the effect again with the same `idempotencyKey` is harmless. Default false. */
  idempotent?: boolean;
  /** The most that one call costs. It is reserved first, and charged unless the call reports its usage. */
  cost?: Cost;
  /** Names the effect, as in `refund:${args.order}`, so that it happens once across all runs. */
  key?: string;
  /** Names what the effect changes, as in `order:${args.order}`, so that two branches never change it at once. */
  resource?: string;
  /** True, or a condition such as `args.amount > 50`. It holds whatever a plan says. */
  approval?: boolean | string;
  /** The effect that undoes this one. It is called with `{ args, output }`. */
  compensation?: Named;
  /** Looks up, by `idempotencyKey`, an effect whose outcome was lost. */
  reconcile?(input: I, context: ToolContext): Finding<O> | Promise<Finding<O>>;
  /** How long a lost call may still reach the provider. Without it, `found: false` settles nothing. */
  finalAfterMs?: number;
  run(input: I, context: ToolContext): O | Promise<O>;
  /** Lets go of connections and programs, once the worker has stopped. */
  close?(): void | Promise<void>;
}

export type Finding<O> = { found: true; output?: O } | { found: false };

export interface SpecialistOptions<
  I,
  O,
  In extends Schema = Schema,
  Out extends Schema = Schema,
> extends Described<In> {
  output?: Out;
  /** What it is given when it is run by name. In a plan, the step says. */
  tools?: readonly Named[];
  handoffs?: readonly Named[];
  delegates?: readonly Named[];
  budget?: BudgetFile;
  run(input: I, context: AgentContext): O | Promise<O>;
}

export interface PlannerOptions<I, In extends Schema = Schema> extends Described<In> {
  /** Bounds a run or a child that starts from this planner: its own work, and that of all its plans. */
  budget?: BudgetFile;
  /** Returns a plan, or its text. To give up, throw a `WorkError` with `retry: false`. */
  plan(request: PlanRequest<I>, context: AgentContext): PlanFile | string | Promise<PlanFile | string>;
}

export interface PlanRequest<I> {
  input: I;
  /** Absent for a run's first plan. */
  repair?: Repair;
}

/** What a planner is told when a plan has been superseded. */
export interface Repair {
  version: number;
  /** The superseded plan's text. */
  plan: string;
  reason: Reason;
  /** The output of the step that `reason` names, or null. */
  observation: unknown;
  /** The outputs of the steps that have succeeded. Keep such a step unchanged and it carries over. */
  outputs: Record<string, unknown>;
  /** The effects that have happened, oldest first. A compensable one is undone unless its step carries over. */
  effects: { stepId: string; tool: string; input: unknown; output: unknown; compensable: boolean }[];
}

/** A definition as its callers see it: they send `I`, and get `O`. */
export interface Typed<I = unknown, O = unknown> {
  readonly kind: 'tool' | 'specialist' | 'planner';
  readonly name: string;
  /** Never set: it carries the types. */
  readonly '~types'?: { readonly input: I; readonly output: O };
}

/** Its own function takes and returns other types than its callers see, where a schema has defaults or transforms. */
export type Tool<I = unknown, O = unknown, Takes = I, Returns = O> = ToolOptions<Takes, Returns> &
  Typed<I, O> & { readonly kind: 'tool' };
export type Specialist<I = unknown, O = unknown, Takes = I, Returns = O> = SpecialistOptions<Takes, Returns> &
  Typed<I, O> & { readonly kind: 'specialist' };
export type Planner<I = unknown, Takes = I> = PlannerOptions<Takes> & Typed<I> & { readonly kind: 'planner' };

/** Anything that a worker can serve. */
export type Definition = Tool | Specialist | Planner;

/** Defines one typed function that plans and specialists can call. */
export function tool<I = unknown, O = unknown, In extends Schema = Schema, Out extends Schema = Schema>(
  options: ToolOptions<OutputOf<In, I>, InputOf<Out, O>, In, Out>,
): Tool<InputOf<In, I>, OutputOf<Out, O>, OutputOf<In, I>, InputOf<Out, O>> {
  const problem = problemWithSafeguards(checked(options, 'run'));
  if (problem) throw new PremiseError('config_invalid', `cannot define ${JSON.stringify(options.name)}: ${problem}`);
  return { ...options, kind: 'tool' };
}

/** Defines a worker for whole work orders, which may call the tools that an order allows. */
export function specialist<I = unknown, O = unknown, In extends Schema = Schema, Out extends Schema = Schema>(
  options: SpecialistOptions<OutputOf<In, I>, InputOf<Out, O>, In, Out>,
): Specialist<InputOf<In, I>, OutputOf<Out, O>, OutputOf<In, I>, InputOf<Out, O>> {
  return { ...checked(options, 'run'), kind: 'specialist' };
}

/** Defines an agent that writes a run's first plan and repairs it. */
export function planner<I = unknown, In extends Schema = Schema>(
  options: PlannerOptions<OutputOf<In, I>, In>,
): Planner<InputOf<In, I>, OutputOf<In, I>> {
  return { ...checked(options, 'plan'), kind: 'planner' };
}

/** Whether `value` came from `tool`, `specialist` or `planner`. */
export function isDefinition(value: unknown): value is Definition {
  if (typeof value !== 'object' || value === null || !('kind' in value) || !('name' in value)) return false;
  return value.kind === 'tool' || value.kind === 'specialist' || value.kind === 'planner';
}

function checked<T extends Described & { output?: Schema }>(options: T, method: keyof T & string): T {
  const refuse = (problem: string): never => {
    throw new PremiseError('config_invalid', `cannot define ${JSON.stringify(options.name)}: ${problem}`);
  };
  if (typeof options.name !== 'string' || !NAME_PATTERN.test(options.name)) {
    refuse('a name starts with a letter and has at most 64 letters, digits, dots, dashes and underscores');
  }
  if (
    options.version !== undefined &&
    (typeof options.version !== 'string' || !VERSION_PATTERN.test(options.version))
  ) {
    refuse('a version is a string of at most 32 letters, digits, dots, dashes, pluses and underscores');
  }
  if (options.slots !== undefined && !(Number.isInteger(options.slots) && options.slots > 0)) {
    refuse('slots is a whole number above 0');
  }
  if (typeof options[method] !== 'function') refuse(`${method} must be a function`);
  for (const side of ['input', 'output'] as const) {
    try {
      jsonSchemaOf(options[side], side);
    } catch (error) {
      refuse(`in its ${side} schema, ${messageOf(error)}`);
    }
  }
  return options;
}

function problemWithSafeguards(options: ToolOptions<never, unknown>): string | undefined {
  const { effect, finalAfterMs, cost } = options;
  const needsEffect = (['key', 'resource', 'approval', 'compensation', 'reconcile'] as const).find((key) =>
    Boolean(Reflect.get(options, key)),
  );
  if (needsEffect && !effect) return `only a tool with effect: true takes ${needsEffect}`;
  const notText = (['key', 'resource', 'approval'] as const).find(
    (key) => options[key] && typeof options[key] !== 'string' && options[key] !== true,
  );
  if (notText) return `${notText} is an expression over args, written as text`;
  if (
    finalAfterMs !== undefined &&
    !(
      'reconcile' in options &&
      Number.isInteger(finalAfterMs) &&
      finalAfterMs >= 0 &&
      finalAfterMs <= limits.durationMs
    )
  ) {
    return 'finalAfterMs is a whole number of milliseconds, and goes with reconcile';
  }
  try {
    if (cost) usageOf(cost);
    return undefined;
  } catch (error) {
    return `in its cost, ${messageOf(error)}`;
  }
}

/** Thrown by a tool, specialist or planner to say more than a plain error does. */
export class WorkError extends Error {
  override readonly name = 'WorkError';
  /** False when another attempt would not help. */
  readonly retry: boolean;
  /** False when an effect is known not to have happened. After any other error its outcome is unknown. */
  readonly happened: false | undefined;

  /** Set on the errors that an agent's own calls throw, for it to tell them apart. */
  readonly code: 'denied' | 'budget_exhausted' | 'child_failed' | 'output_invalid' | 'premise_withdrawn' | undefined;
  /** With `premise_withdrawn`: what it has cited that no longer stands. */
  readonly withdrawn: readonly Withdrawal[];

  constructor(
    message: string,
    options: ErrorOptions & Partial<Pick<WorkError, 'retry' | 'happened' | 'code' | 'withdrawn'>> = {},
  ) {
    super(message, options);
    this.code = options.code;
    this.withdrawn = options.withdrawn ?? [];
    this.retry = options.retry ?? true;
    this.happened = options.happened;
  }
}
