import type { Json } from '#lib/contracts/json.js';
import { checkSize, limits } from '#lib/contracts/limits.js';
import type { PlanFile } from '#lib/contracts/plan-file.js';
import type { Catalog, Plan, PlanAssumption, PlanStep } from '../plan.js';
import { compileStep, digest, stepFields } from './compile-step.js';
import { checkId, Fields, isMapping, withoutSchemaKey } from './fields.js';
import { findCycle, formatCycle } from './graph.js';
import { StepLinker } from './link-steps.js';
import { NamedContracts } from './named-contracts.js';
import { OutputSchemas } from './output-schemas.js';
import { conditionAt, templateAt } from './plan-expressions.js';
import { planText } from './plan-text.js';
import { errorAt, Problem } from './problem.js';
import { readJson } from './read-json.js';
import { readYaml } from './read-yaml.js';
import { allowedTool, type Surroundings } from './surroundings.js';

export { planText };

const PLAN_KEYS: readonly (keyof PlanFile)[] = [
  'goal',
  'tools',
  'budget',
  'planner',
  'maxRepairs',
  'deadlineMs',
  'assumptions',
  'steps',
  'result',
];

/** Broken JSON is never read as YAML, which would take a mistyped `tru` for text. */
const LOOKS_LIKE_JSON = /^\s*(?:\[|\/[/*]|\{\s*["}/])/;

/**
 * Checks a plan in YAML or JSON and fills in its defaults. Throws `plan_invalid`, with the line and the cause, or
 * `limit_exceeded`. Compiling again with the plan's `contracts` as the catalog gives the same plan.
 */
export function compilePlan(source: Uint8Array, catalog: Catalog): Plan {
  checkSize('the plan', source.length, limits.jsonPlanBytes);
  const decoded = planText(source);
  const json = LOOKS_LIKE_JSON.test(decoded);
  const text = json ? decoded : decoded.replace(/\r\n?/g, '\n');
  if (!json) checkSize('the plan, which may be larger if it is JSON,', Buffer.byteLength(text), limits.yamlPlanBytes);
  const document = json ? readJson(text) : readYaml(text);
  try {
    return compileValue(document.value, catalog);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw errorAt(text, document.offsetOf(error.path), error.message, error.code);
  }
}

/** What a plan takes from the plan around it. */
interface Inherited extends Pick<Surroundings, 'allowedTools' | 'contracts' | 'schemas'> {
  readonly goal?: string;
  readonly depth: number;
}

function compileValue(value: Json, catalog: Catalog): Plan {
  if (value === null) throw new Problem([], 'the plan is empty; it needs a goal and steps');
  const shared = { contracts: new NamedContracts(catalog), schemas: new OutputSchemas() };
  return compileFields(new Fields(withoutSchemaKey(value), [], 'the plan', PLAN_KEYS), {
    ...shared,
    allowedTools: undefined,
    depth: 0,
  });
}

function compileFields(plan: Fields, inherited: Inherited): Plan {
  const { contracts, schemas, depth } = inherited;
  const written = writtenSteps(plan);
  const goal = plan.text('goal') ?? inherited.goal ?? plan.requiredText('goal');
  const stepIds = new Set(written.keys());
  const listed = plan.names('tools').map((name) => allowedTool(name, plan.owner, inherited).name);
  const tools = plan.get('tools') === undefined ? undefined : listed;
  const allowedTools = tools ? new Set(tools) : inherited.allowedTools;
  const planner = plan.text('planner') ? contracts.resolve(plan.name('planner'), 'planner', plan.owner) : undefined;
  const assumptions = compileAssumptions(plan, stepIds);
  const compileChild = (step: Fields): Plan => {
    if (depth >= limits.depth) {
      const message = `${step.owner} passes the limit of ${limits.depth} levels of children`;
      throw new Problem(step.at('plan'), message, 'limit_exceeded');
    }
    const child = new Fields(step.get('plan'), step.at('plan'), `the plan of ${step.owner}`, PLAN_KEYS);
    const objective = step.text('objective') ?? goal;
    return compileFields(child, { contracts, schemas, allowedTools, goal: objective, depth: depth + 1 });
  };
  const goalDigest = digest(goal);
  const surroundings = { goal, goalDigest, stepIds, assumptions, allowedTools, contracts, schemas, compileChild };
  const steps = compileSteps(written, surroundings);
  const linker = new StepLinker(steps, written, surroundings);
  linker.link();
  linker.checkAges(plan.at('assumptions'));
  for (const step of steps.values()) for (const id of step.assumes) assumptions.get(id)?.assumedBy.push(step.id);
  const result = plan.get('result');
  return {
    goal,
    tools,
    planner,
    maxRepairs: plan.integer('maxRepairs', 0, limits.repairs),
    budget: plan.budget(),
    deadlineMs: plan.integer('deadlineMs', 1, limits.durationMs),
    assumptions,
    steps,
    racing: linker.racing,
    result: result === undefined ? undefined : templateAt(plan, 'result', result, { steps: stepIds }),
    contracts: contracts.found,
  };
}

function checkCount(plan: Fields, key: string, count: number, limit: number): void {
  if (count <= limit) return;
  throw new Problem(plan.at(key), `${plan.owner} has ${count} ${key}; the limit is ${limit}`, 'limit_exceeded');
}

function writtenSteps(plan: Fields): Map<string, Fields> {
  const list = plan.get('steps') ?? [];
  if (!Array.isArray(list)) throw plan.wrong('steps', 'a list');
  if (list.length === 0) throw plan.problem('steps', 'has no steps; it needs at least one');
  checkCount(plan, 'steps', list.length, limits.planSteps);
  const steps = new Map<string, Fields>();
  list.forEach((written, index) => {
    const step = stepFields(written, plan.at('steps'), index);
    const id = step.requiredText('id');
    if (steps.has(id)) throw new Problem(step.at('id'), `two steps have the id "${id}"`);
    steps.set(id, step);
  });
  return steps;
}

function compileAssumptions(
  plan: Fields,
  steps: ReadonlySet<string>,
): Map<string, PlanAssumption & { assumedBy: string[] }> {
  const written = plan.get('assumptions') ?? {};
  if (!isMapping(written)) throw plan.wrong('assumptions', 'a mapping of ids to conditions');
  checkCount(plan, 'assumptions', Object.keys(written).length, limits.planAssumptions);
  return new Map(
    Object.entries(written).map(([id, value]) => {
      const path = plan.at('assumptions').concat(id);
      checkId(id, path, 'an assumption');
      const owner = `assumption "${id}"`;
      const fields = isMapping(value) ? new Fields(value, path, owner, ['holds', 'maxAgeMs']) : undefined;
      const condition = fields ? { value: fields.get('holds') ?? null, path: fields.at('holds') } : { value, path };
      const maxAgeMs = fields?.integer('maxAgeMs', 0, limits.durationMs);
      return [id, { holds: conditionAt(condition, owner, { steps, premises: true }), assumedBy: [], maxAgeMs }];
    }),
  );
}

function compileSteps(written: ReadonlyMap<string, Fields>, plan: Surroundings): Map<string, PlanStep> {
  const steps = new Map<string, PlanStep>();
  let dependencies = 0;
  for (const [id, fields] of written) {
    const step = compileStep(fields, plan);
    steps.set(id, step);
    dependencies += step.needs.length;
    if (dependencies > limits.planDependencies) {
      const message = `${fields.owner} passes a plan's limit of ${limits.planDependencies} dependencies`;
      throw new Problem(fields.path, message, 'limit_exceeded');
    }
  }
  const cycle = findCycle(steps);
  if (!cycle) return steps;
  const [id = '', needed = ''] = cycle;
  const through = steps.get(id)?.assumes.find((each) => plan.assumptions.get(each)?.holds.reads.includes(needed));
  const reason = through ? `; it assumes "${through}", which reads step "${needed}"` : '';
  const path = written.get(id)?.at(through ? 'assumes' : 'needs') ?? [];
  throw new Problem(path, `step "${id}" needs itself, in the cycle ${formatCycle(cycle)}${reason}`);
}
