import { limits } from '#lib/contracts/limits.js';
import { PremiseError, WorkError } from '#lib/sdk/index.js';
import type { AgentContext, BudgetFile, Description, JsonSchema, Named, Schema } from '#lib/sdk/index.js';
import type { Model } from '../models/index.js';

/** What a model planner and a tree search both take. */
export interface PlanningOptions {
  name: string;
  version?: string;
  description?: string;
  /** What the model should know of the job. */
  instructions?: string;
  /** All that its plans may call. The same worker must serve them. */
  tools: readonly Named[];
  /** Default: that of the environment. */
  model?: Model;
  /** For the model's calls and the plans together. */
  budget?: BudgetFile;
  /** True, or a condition over `tool` and `args`: the effects that wait for a person, besides those that always do. */
  approval?: boolean | string;
  /** The most steps that the model may write at once. Default 8. */
  maxSteps?: number;
  /** Default: an object with a `task`. */
  input?: Schema;
  slots?: number;
}

/** The result of a plan that a model wrote. */
export interface PlannedAnswer {
  /** Text, unless the model's template is one whole expression. */
  answer: unknown;
}

export const DEFAULT_MAX_STEPS = 8;

const TASK: JsonSchema = {
  type: 'object',
  required: ['task'],
  properties: { task: { type: 'string', pattern: '\\S', description: 'What to do' } },
};

type Shared = Pick<PlanningOptions, 'name' | 'version' | 'description' | 'budget' | 'input' | 'slots'>;

/** Checks the options, and gives those that go to the definition as they are. */
export function definitionOf(options: PlanningOptions): Shared {
  const { name, version, description, budget, input = TASK, slots, tools, instructions = '', approval } = options;
  const isNamed = (tool: Named | undefined): boolean => typeof tool === 'string' || typeof tool?.name === 'string';
  if (!Array.isArray(tools) || tools.length === 0 || !tools.every(isNamed)) {
    throw refusal(options, 'tools is a list of at least one tool, or its name');
  }
  if (typeof instructions !== 'string') throw refusal(options, 'instructions is text');
  if (!['undefined', 'boolean', 'string'].includes(typeof approval)) {
    throw refusal(options, 'approval is true, or a condition written as text');
  }
  checkCount(options, 'maxSteps', 1, limits.modelPlanSteps);
  return { name, version, description, budget, input, slots };
}

/** Refuses an option that is given and is not a whole number in the range. */
export function checkCount<O extends PlanningOptions>(
  options: O,
  key: keyof O & string,
  least: number,
  most: number,
): void {
  const count: unknown = options[key];
  if (count === undefined || (Number.isInteger(count) && Number(count) >= least && Number(count) <= most)) return;
  throw refusal(options, `${key} is a whole number from ${least} to ${most}`);
}

export function refusal({ name }: PlanningOptions, problem: string): PremiseError {
  return new PremiseError('config_invalid', `cannot define ${JSON.stringify(name)}: ${problem}`);
}

export function namesOf(tools: readonly Named[]): string[] {
  return [...new Set(tools.map((tool) => (typeof tool === 'string' ? tool : tool.name)))];
}

/** The current version of each tool, which is the one that a plan gets. */
export function describeTools(context: AgentContext, names: readonly string[]): Description[] {
  return names.map((name) => {
    const described = context.describe(name);
    if (described) return described;
    throw new WorkError(`this worker has no tool named ${name}; export it from a loaded module`, { retry: false });
  });
}
