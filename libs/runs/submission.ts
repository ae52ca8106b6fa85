import { budgetFileOf } from '#lib/contracts/amounts.js';
import type { File } from '#lib/contracts/generated/premise/v1/common.js';
import { Heritage } from '#lib/contracts/generated/premise/v1/run_events.js';
import type { SubmitRunRequest } from '#lib/contracts/generated/premise/v1/run_service.js';
import { ContractKind, type Contract } from '#lib/contracts/generated/premise/v1/worker.js';
import { compileSchema } from '#lib/contracts/json-schema.js';
import { jsonBytes, parseJson } from '#lib/contracts/json.js';
import { checkSize, limits } from '#lib/contracts/limits.js';
import type { PlanFile } from '#lib/contracts/plan-file.js';
import { PremiseError } from '#lib/platform/errors.js';
import { startingBudget } from './budgets.js';
import { propose } from './plan-store.js';
import type { Fork } from './commands.js';
import type { Catalog } from './plan.js';
import { adoptPlan, orderPlan } from './planning.js';
import { note } from './premises.js';
import { assigneeOf } from './terms.js';
import type { Events, Turn } from './turn.js';

const NAMES_IN_ERROR = 20;

/** Starts a run. All that can be refused is refused before its first event. */
export function* submit(turn: Turn, request: SubmitRunRequest, catalog: Catalog, fork?: Fork): Events {
  const { agent, files, subject, priority, deadlineMs, traceparent, budget } = request;
  if (turn.state.started) throw new PremiseError('key_reused', 'that key was already used for a different request');
  if (!fork && !agent === !request.plan) throw new PremiseError('input_invalid', 'give either an agent or a plan');
  checkTerms(request);
  const input = Buffer.from(request.inputJson || '{}');
  checkSize('the input', input.length);
  const value = parseJson(input, 'the input');
  checkFiles(files);

  const contract = agent && !fork ? findAgent(agent, catalog) : undefined;
  const problem = contract && compileSchema(contract.inputSchema)(value);
  if (problem) throw new PremiseError('input_invalid', `the input does not suit ${agent}: ${problem}`);
  const planned = contract?.kind !== ContractKind.PLANNER;
  const proposal =
    planned && propose(contract ? jsonBytes(oneStepPlan(contract, catalog)) : Buffer.from(request.plan), catalog);

  yield turn.event('runStarted', {
    agent,
    inputContent: turn.decision.store(input),
    fileNamesContent: files.length > 0 ? turn.storeJson(files.map(({ name }) => name)) : 0,
    fileContents: files.map(({ data }) => turn.decision.store(data)),
    subject,
    priority,
    deadlineAtMs: deadlineMs > 0 ? turn.nowMs + deadlineMs : 0,
    traceparent,
    budget: startingBudget(budget, contract),
    forkedFrom: fork?.from,
    heritageContent: fork?.heritage && turn.decision.store(Heritage.encode(fork.heritage).finish()),
    planner: fork?.planner,
  });
  if (proposal) yield* adoptPlan(turn, { premises: yield* note(turn, fork?.heritage?.citations ?? []), ...proposal });
  else if (contract) yield* orderPlan(turn, assigneeOf(contract));
}

/** The subject and the trace context are stored unsealed, as ids are, so they must be fit for a database column. */
function checkTerms({ subject, traceparent, deadlineMs, budget }: SubmitRunRequest): void {
  for (const [what, text] of Object.entries({ subject, traceparent })) {
    if (text.length > limits.keyChars)
      throw new PremiseError(
        'limit_exceeded',
        `the ${what} has ${text.length} characters; the limit is ${limits.keyChars}`,
      );
    if (text.includes('\0') || !text.isWellFormed())
      throw new PremiseError('input_invalid', `the ${what} must be Unicode text without NUL`);
  }
  if (budget?.concurrency === 0) throw new PremiseError('input_invalid', 'a concurrency of 0 would let nothing run');
  if (deadlineMs > limits.durationMs)
    throw new PremiseError('limit_exceeded', `the deadline is ${deadlineMs} ms; the limit is ${limits.durationMs} ms`);
}

function findAgent(name: string, catalog: Catalog): Contract {
  const contract = catalog.get(name);
  if (contract) return contract;
  const planners = [...catalog.values()].filter(({ kind }) => kind === ContractKind.PLANNER).map((each) => each.name);
  const hint =
    planners.length > 0
      ? `the agents are ${planners.sort().slice(0, NAMES_IN_ERROR).join(', ')}`
      : 'is a worker running?';
  throw new PremiseError('agent_unknown', `no worker offers "${name}"; ${hint}`);
}

function checkFiles(files: readonly File[]): void {
  if (files.length > limits.files) {
    throw new PremiseError('limit_exceeded', `there are ${files.length} files; the limit is ${limits.files}`);
  }
  const names = new Set<string>();
  let bytes = 0;
  for (const { name, data } of files) {
    if (names.has(name)) throw new PremiseError('input_invalid', `the file ${JSON.stringify(name)} is given twice`);
    names.add(name);
    checkSize(`the file ${JSON.stringify(name)}`, data.length);
    bytes += data.length;
  }
  checkSize('the total of the files', bytes, limits.filesBytes);
}

/** A tool or a specialist runs as a plan of its own, in which each specialist has what its contract asks for. */
function oneStepPlan({ name, kind, tools, delegates, budget, handoffs: first }: Contract, catalog: Catalog): PlanFile {
  const reachable = new Set(first);
  for (const each of reachable) for (const next of catalog.get(each)?.handoffs ?? []) reachable.add(next);
  reachable.delete(name);
  const handoffs = Object.fromEntries([...reachable].map((each) => [each, { tools: catalog.get(each)?.tools }]));
  const assignee = kind === ContractKind.TOOL ? { tool: name } : { specialist: name, tools, delegates, handoffs };
  return {
    goal: `Run ${name}`,
    ...(budget && { budget: budgetFileOf(budget) }),
    steps: [{ id: 'main', ...assignee, input: '${input}', files: '${files}' }],
    result: '${steps.main}',
  };
}
