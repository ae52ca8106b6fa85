import { usageOf, type Cost } from '#lib/contracts/amounts.js';
import { Versions, type Usage } from '#lib/contracts/generated/premise/v1/common.js';
import {
  ContractKind,
  RefusalKind,
  type Assignment,
  type Contract,
  type WorkOrder,
} from '#lib/contracts/generated/premise/v1/worker.js';
import { parseJson, parseResult, stringifyJson, type Json } from '#lib/contracts/json.js';
import { checkSize, limits } from '#lib/contracts/limits.js';
import type { JsonSchema } from '#lib/contracts/plan-file.js';
import { isStandardSchema, jsonSchemaOf, parseWith } from '#lib/contracts/standard-schema.js';
import { fromText, truncate, utf8 } from '#lib/contracts/text.js';
import { sleep } from '#lib/platform/clock.js';
import { messageOf } from '#lib/platform/errors.js';
import { activeTracer, traced } from '#lib/platform/tracing.js';
import {
  isDefinition,
  WorkError,
  type AgentContext,
  type Definition,
  type Delegation,
  type Description,
  type ModelVersions,
  type Named,
  type Question,
  type Repair,
  type Tool,
  type ToolContext,
  type WorkContext,
} from '../definitions.js';
import { delegationOf, nameOf, questionOf, valueOf } from './agent-requests.js';
import type { Attempt } from './attempt.js';
import { agentBeliefs } from './belief-calls.js';
import { Calls, payloadOf, type ToolCall, type Try } from './calls.js';
import type { Served, WorkerCatalog } from './catalog.js';
import type { Credentials } from './credentials.js';
import { failure, type Ending } from './endings.js';
import { checkRecorded, invalidOutput, parsedInput, parsedOutput } from './parsing.js';
import { Passage } from './passage.js';
import { withSignalOf } from './lazy-signal.js';
import { agentMemory } from './memory-calls.js';
import { ServiceCalls, type Once } from './service-calls.js';
import { redactedError } from './redaction.js';
import { refusalError } from './refusals.js';
import { spanOf } from './spans.js';

/** A sleep this short keeps its slot. It also bounds how often a worker whose clock is behind suspends again. */
const LOCAL_SLEEP_MS = 1_000;
const NONE = new Uint8Array();

type JournalOptions = Parameters<AgentContext['journal']>[2];

/** Runs a user's definition for one work order. */
export class Execution {
  readonly calls: Calls;
  versions: Versions | undefined;
  private readonly order: WorkOrder;
  private passages = 0;
  /** What the order is for, whichever tools it calls. */
  private contract = { name: '', kind: ContractKind.UNSPECIFIED };
  private readonly labels = new Map<string, number>();
  private readonly evidence: Try['evidence'] = { push: (item) => this.calls.leave({ evidence: [item] }) };

  constructor(
    private readonly attempt: Attempt,
    assignment: Assignment,
    private readonly catalog: WorkerCatalog,
    private readonly credentials: Credentials,
  ) {
    if (!assignment.order) throw new Error('the assignment has no work order');
    this.order = assignment.order;
    this.calls = new Calls(attempt, assignment, (bytes) => credentials.redact(bytes));
  }

  /** Never rejects. An effect that is under way gets to finish first, so that its outcome is known. */
  async run(served: Served): Promise<Ending> {
    this.contract = served.contract;
    try {
      await this.attempt.confirm();
      const result = await this.invoke(served).finally(() => this.calls.activities.close());
      const isPlanText = served.definition.kind === 'planner' && typeof result === 'string';
      const { evidence, proposal } = this.calls.trace;
      return {
        kind: 'completed',
        why: 'it is done',
        artifact: isPlanText ? planBytes(result) : payloadOf(result, 'the result'),
        evidence: evidence.length > 0 ? payloadOf(evidence, 'the evidence') : NONE,
        proposal: proposal.length > 0 ? payloadOf(proposal, 'the proposal') : NONE,
      };
    } catch (error) {
      return failure(redactedError(error, this.credentials));
    }
  }

  private async invoke(served: Served): Promise<unknown> {
    const { definition, contract } = served;
    const { reconcileKey } = this.order;
    const input = checkedInput(served, parseJson(this.order.input, 'the input'));
    const parsed = await parsedInput(definition, input);
    switch (definition.kind) {
      case 'tool': {
        const lone = { input, idempotencyKey: reconcileKey, evidence: this.evidence, meter: undefined };
        if (reconcileKey) {
          const finding = await definition.reconcile?.(parsed, this.toolContext(definition, lone));
          if (!finding?.found || finding.output === undefined) return finding;
          return { ...finding, output: await parsedOutput(definition, finding.output) };
        }
        // The manager checks this output, as it does every result.
        if (contract.effect || contract.cost) {
          return this.runTool(definition, contract, { input, parsed }, (output) => checkRecorded(definition, output));
        }
        return parsedOutput(definition, await definition.run(parsed, this.toolContext(definition, lone)));
      }
      case 'specialist':
        return parsedOutput(definition, await definition.run(parsed, this.agentContext(definition)));
      case 'planner': {
        const repair =
          this.order.repair.length > 0 ? (parseResult(utf8(this.order.repair)) as unknown as Repair) : undefined;
        return await definition.plan({ input: parsed, repair }, this.agentContext(definition));
      }
    }
  }

  private runTool(
    tool: Tool,
    { cost }: Contract,
    { input, parsed }: { input: Json; parsed: unknown },
    check: ToolCall['check'],
  ): Promise<Json> {
    const run = async (attempt: Try): Promise<unknown> => {
      try {
        // An approver may have edited the arguments.
        const given = attempt.input === input ? parsed : await parsedInput(tool, attempt.input);
        const work = (): Promise<unknown> => Promise.resolve(tool.run(given, this.toolContext(tool, attempt)));
        // The span of a tool's own order is the attempt's.
        return await parsedOutput(
          tool,
          await (this.contract.kind === ContractKind.TOOL ? work() : traced(() => spanOf(tool), work)),
        );
      } catch (error) {
        throw redactedError(error, this.credentials);
      }
    };
    const call = { tool: tool.name, input, cost, run, check };
    return tool.effect ? this.calls.effect(call) : this.calls.read(call);
  }

  private async call(wanted: string | Tool, given: unknown): Promise<unknown> {
    const name = nameOf(wanted);
    if (!this.order.allowedTools.includes(name)) {
      await this.calls.forbid(this.label('forbidden call'), name);
      throw refusalError(RefusalKind.TOOL_NOT_ALLOWED, name);
    }
    const served = this.catalog.find(wanted);
    if (served?.definition.kind !== 'tool') throw new WorkError(`this worker has no tool named ${name}`);
    const what = `the input of ${name}`;
    const input = checkedInput(served, parseJson(payloadOf(given, what), what));
    const tool = served.definition;
    // Before the gate, so that nobody is asked to approve a call that cannot be made.
    const parsed = isStandardSchema(tool.input) ? await parsedInput(tool, input) : input;
    if (this.order.isolated && served.contract.effect) {
      this.calls.leave({ proposal: [{ tool: name, input }] });
      return null;
    }
    return this.runTool(tool, served.contract, { input, parsed }, (output) => {
      checkRecorded(tool, output);
      const problem = served.checkOutput(output);
      if (problem) throw invalidOutput(name, problem);
    });
  }

  private describe(named: Named, asker: Definition): Description | undefined {
    const { allowedTools, handoffs, delegates } = this.order;
    const isNamed = [...allowedTools, ...handoffs, ...delegates].includes(nameOf(named));
    if (!isNamed && asker.kind !== 'planner') return undefined;
    const served = this.catalog.find(isDefinition(named) ? named : nameOf(named));
    if (!served) return undefined;
    const { definition, contract } = served;
    const { name, description, effect } = contract;
    const output = definition.kind === 'planner' ? undefined : jsonSchemaOf(definition.output, 'output');
    const described = { name, description, effect, input: jsonSchemaOf(definition.input, 'input'), output };
    if (definition.kind !== 'specialist') return described;
    return { ...described, tools: contract.tools, delegates: contract.delegates, budget: definition.budget };
  }

  private async journal(name: string, work: () => unknown, { cost, versions }: JournalOptions = {}): Promise<Json> {
    const named = versions && versionsOf(versions);
    return this.calls.once(this.label(`journal ${name}`), work, cost ? amountOf(cost) : 'unknown', named);
  }

  private async sleep(durationMs: number): Promise<void> {
    if (!(durationMs >= 0 && durationMs <= limits.durationMs)) {
      throw new WorkError(`a sleep lasts from 0 to ${limits.durationMs} ms, not ${durationMs}`, { retry: false });
    }
    const { attempt, calls } = this;
    const { clock } = attempt;
    let resumed = true;
    const wakeAt = (): number => {
      resumed = false;
      return Math.ceil(clock.now() + durationMs);
    };
    const resumeAtMs = Number(await calls.once(this.label('sleep'), wakeAt, 'none'));
    // To suspend inside journaled work would be to do that work again.
    if (calls.activities.label) await sleep(clock, resumeAtMs - clock.now(), attempt.signal);
    const leftMs = resumeAtMs - clock.now();
    if (leftMs > 0 && (resumed || leftMs <= LOCAL_SLEEP_MS)) {
      await calls.activities.track('other', () => sleep(clock, Math.min(leftMs, LOCAL_SLEEP_MS), attempt.signal));
    }
    if (leftMs > LOCAL_SLEEP_MS) await calls.activities.wait(resumeAtMs);
    if (attempt.over) throw attempt.overError();
  }

  private async ask(asked: string | Question): Promise<unknown> {
    const question = typeof asked === 'string' ? { text: asked } : asked;
    const { schema, defaultAnswer } = question;
    const unfit =
      isStandardSchema(schema) && defaultAnswer !== undefined && (await parseWith(schema, defaultAnswer)).problem;
    if (unfit) throw new WorkError(`the default answer does not meet the schema: ${unfit}`, { retry: false });
    // Only this worker knows the schema's refinements, so an answer that fails one leads to a new question.
    for (let { text } = question; ;) {
      const subject = questionOf({ ...question, text });
      const label = this.label(`ask ${stringifyJson([question.text, question.input])}`);
      const answer = await parseWith(
        schema,
        valueOf(await this.calls.outcome(label, 'the question', subject), 'the question'),
      );
      if (answer.problem === undefined) return answer.value;
      text = `${question.text}\nThe last answer was not accepted: ${answer.problem}`;
    }
  }

  private async delegate(delegation: Delegation): Promise<unknown> {
    const { agent, plan, input } = delegation;
    const what = agent ? `the child ${nameOf(agent)}` : 'the child plan';
    const subject = delegationOf(delegation);
    const label = this.label(`${what} ${stringifyJson([plan, input])}`);
    return valueOf(await this.calls.outcome(label, what, subject), what);
  }

  /** The first to get here decides who has the order next. */
  private async passOn(to: string, input: unknown, note: string): Promise<never> {
    const { attempt, order } = this;
    if (to && !order.handoffs.includes(to)) {
      const allowed = order.handoffs.join(' or ') || 'nobody';
      throw new WorkError(`the work order may be handed to ${allowed}, and not to ${to}`, { retry: false });
    }
    const bytes = payloadOf(input, 'the input');
    await this.calls.activities.close();
    attempt.end({
      kind: 'passed',
      why: 'it has been handed on',
      to,
      input: bytes,
      note: truncate(this.credentials.redactText(note), limits.detailChars),
    });
    throw attempt.overError();
  }

  /** Counts each use of a name, in the order in which they begin. A replay skips what is inside journaled work. */
  private label(given: string): string {
    const outer = this.calls.activities.label;
    const name = outer ? `${given} in ${outer}` : given;
    const count = (this.labels.get(name) ?? 0) + 1;
    this.labels.set(name, count);
    return `${count} ${name}`;
  }

  private toolContext(tool: Tool, attempt: Try): ToolContext {
    return Object.assign(this.workContext(tool, attempt), { idempotencyKey: attempt.idempotencyKey });
  }

  private agentContext(definition: Definition): AgentContext {
    const {
      objective,
      allowedTools,
      budget,
      artifactSchema,
      completionConditions,
      handoffs,
      delegates,
      isolated,
      receipt,
    } = this.order;
    const { evidence } = this;
    const usd = budget?.microUsd === undefined ? undefined : budget.microUsd / 1e6;
    return Object.assign(this.workContext(definition, { evidence, meter: undefined }), {
      ...{ handoffs, delegates, isolated },
      receipt: receipt && { number: receipt.number, from: receipt.from, note: fromText(receipt.note) },
      objective: fromText(objective),
      allowedTools: [...allowedTools],
      budget: { steps: budget?.steps, tokens: budget?.tokens, usd },
      outputSchema: artifactSchema.length > 0 ? (parseJson(artifactSchema) as JsonSchema) : undefined,
      completeWhen: completionConditions,
      call: (tool: string | Tool, input: unknown): Promise<never> => this.call(tool, input) as Promise<never>,
      journal: (name: string, work: () => unknown, options?: JournalOptions): Promise<never> =>
        this.journal(name, work, options) as Promise<never>,
      stream: () => new Passage(this.attempt, ++this.passages, this.credentials),
      describe: (named: Named) => this.describe(named, definition),
      ask: (question: string | Question): Promise<never> => this.ask(question) as Promise<never>,
      delegate: (delegation: Delegation): Promise<never> => this.delegate(delegation) as Promise<never>,
      handOff: (to: string | { name: string }, input: unknown = {}, note: string = '') =>
        this.passOn(nameOf(to) || '""', input, note),
      escalate: (note: string, input: unknown = parseJson(this.order.input)) => this.passOn('', input, note),
      sleep: (durationMs: number): Promise<void> => this.sleep(durationMs),
    });
  }

  private workContext(definition: Definition, { evidence, meter }: Pick<Try, 'evidence' | 'meter'>): WorkContext {
    const { attempt, order, calls } = this;
    const once: Once = (name, work) => {
      const label = this.label(name);
      return calls.once(label, () => work(label), 'none');
    };
    const services = (): ServiceCalls =>
      new ServiceCalls(
        attempt,
        {
          traceparent: order.parent?.traceparent,
          subject: order.subject,
          isolated: order.isolated,
          holder: attempt.holder,
          name: this.contract.name,
          kind: this.contract.kind,
        },
        calls.activities,
        this.credentials,
        definition.kind === 'tool' ? undefined : once,
      );
    return withSignalOf<Omit<WorkContext, 'signal'>>(attempt, {
      tenant: attempt.offer.tenant,
      runId: attempt.offer.runId,
      stepId: order.parent?.stepId ?? '',
      attempt: attempt.offer.attempt,
      subject: order.subject,
      traceparent: activeTracer()?.current() ?? order.parent?.traceparent ?? '',
      files: new Map(order.files.map(({ name, data }) => [name, data])),
      sentBack: order.sentBack && fromText(order.sentBack),
      addEvidence: (item) => void evidence.push(item),
      addUsage: (cost) => (meter ?? calls.activities.meter ?? calls.allowance).addUsage(amountOf(cost)),
      credential: (name) => {
        if (definition.credentials?.includes(name)) return this.credentials.get(name);
        throw new WorkError(`${definition.name} does not list ${name} among its credentials`, {
          retry: false,
          happened: false,
        });
      },
      setVersions: (versions) => void (this.versions = versionsOf(versions, this.versions)),
      memory: (scope, { cite = true } = {}) => agentMemory(services(), scope, calls.cited, cite),
      beliefs: (workspace, { cite = true } = {}) => agentBeliefs(services(), workspace, calls.cited, cite),
      cite: (citations) => calls.cited.add(citations),
      uncite: (citations) => calls.cited.drop(citations),
    });
  }
}

function versionsOf(versions: ModelVersions, earlier?: Versions): Versions {
  const named = Object.entries(versions).filter(([, value]) => typeof value === 'string');
  return Versions.create({ ...earlier, ...Object.fromEntries(named) });
}

function checkedInput({ definition, checkInput }: Served, input: Json): Json {
  const problem = checkInput(input);
  if (problem) throw new WorkError(`the input does not suit ${definition.name}: ${problem}`, { retry: false });
  return input;
}

function planBytes(text: string): Uint8Array {
  checkSize('the plan', Buffer.byteLength(text), limits.jsonPlanBytes);
  return Buffer.from(text);
}

function amountOf(cost: Cost): Usage {
  try {
    return usageOf(cost);
  } catch (error) {
    throw new WorkError(messageOf(error), { retry: false });
  }
}
