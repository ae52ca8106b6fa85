// ReAct: the model replies, its calls are answered, and so on until it has a result or gets nowhere.
import { hash } from 'node:crypto';
import { compileSchema } from '#lib/contracts/json-schema.js';
import { limits } from '#lib/contracts/limits.js';
import { jsonSchemaOf, parseWith } from '#lib/contracts/standard-schema.js';
import { truncate } from '#lib/contracts/text.js';
import { messageOf } from '#lib/platform/errors.js';
import type { AgentContext, WorkError } from '#lib/sdk/index.js';
import { callModel, refusedBy } from '../models/call-model.js';
import type { Model } from '../models/model.js';
import type { ModelReply, PromptItem } from '../models/types.js';
import type { Actor, Answered } from './actor.js';
import { problemFrom, type AnyAgent } from './options.js';
import { Transcript } from './transcript.js';
import { without } from './withdrawn.js';

const MAX_TURNS = 20;
const PATIENCE = 3;
const NOT_SENT_BACK = new Error('the result has not been sent back');

/** One work order of an agent. */
export interface Work {
  readonly agent: AnyAgent;
  readonly context: AgentContext;
  readonly model: Model;
  readonly input: unknown;
  readonly actor: Actor;
}

export type Outcome =
  | { readonly kind: 'answered'; readonly result: unknown; readonly text: string }
  | { readonly kind: 'handoff'; readonly to: string; readonly input: unknown; readonly note: string }
  | Failed;

export interface Failed {
  readonly kind: 'failed';
  readonly why: string;
  /** One text for each turn. */
  readonly account: readonly string[];
}

/** What a turn that ends nothing leaves for the next. */
interface Turn {
  readonly answers: readonly Answered[];
  readonly note: string;
  /** Why it brought nothing new, if it did not. */
  readonly stall: string | undefined;
}

/** One try at the task. `label` tells its journal entries from those of other tries. */
export async function react(work: Work, opening: readonly PromptItem[], label: string): Promise<Outcome> {
  const { agent, context, model, actor } = work;
  const { maxTurns = MAX_TURNS, patience = PATIENCE } = agent;
  const transcript = new Transcript(Math.floor(model.contextTokens / 4));
  const failed = (why: string): Failed => ({ kind: 'failed', why, account: transcript.account });
  const tools = actor.actions.map(({ name, description, input }) => ({ name, description, input }));
  const output = jsonSchemaOf(agent.output, 'input') ?? context.outputSchema;
  const seen = new Set<string>();
  for (let number = 1, stalls = 0; number <= maxTurns; number++) {
    const name = `${label}turn ${number}`;
    let reply: ModelReply;
    try {
      const items = [...without(actor.withdrawn, opening), ...transcript.items];
      reply = await callModel(context, { name, model, items, tools, output, watch: true });
    } catch (error) {
      if ((error as Partial<WorkError>).code === 'output_invalid') return failed(messageOf(error));
      throw error;
    }
    if (reply.finish === 'refused') throw refusedBy(reply);

    let turn: Turn;
    if (reply.toolCalls.length > 0) {
      // No turn is left in which to read the results, so nothing is set going but a handoff.
      if (number === maxTurns && !handsOff(actor, reply)) break;
      const answers = await actor.answer(reply.toolCalls.slice(0, limits.replyCalls), name);
      const handoff = answers.find((each) => each.handoff)?.handoff;
      if (handoff) return { kind: 'handoff', ...handoff, note: handoffNote(reply, answers) };
      turn = afterCalls(reply, answers, seen);
    } else {
      const result = output ? reply.value : { answer: reply.text.trim() };
      const fault = output ? undefined : faultInText(reply);
      const problem = fault ?? (await rejectionOf(work, result, name));
      if (!problem) return { kind: 'answered', result, text: reply.text.trim() };
      turn = { answers: [], note: `That was not accepted: ${problem}. Put it right.`, stall: problem };
      if (agent.reflection && !fault) {
        transcript.add(reply, [], '');
        return failed(`its result was not accepted: ${problem}`);
      }
    }
    const warning = number === maxTurns - 1 ? 'Your next reply is your last, so give your answer in it.' : '';
    transcript.add(reply, turn.answers, `${turn.note} ${warning}`.trim());
    stalls = turn.stall === undefined ? 0 : stalls + 1;
    if (stalls >= patience) return failed(`it made no progress in ${turns(stalls)}: ${turn.stall}`);
  }
  return failed(`it had no answer after ${turns(maxTurns)}, which is its maxTurns`);
}

/** A turn makes progress if one of its calls was tried, and that call has not had that answer before. */
function afterCalls({ toolCalls }: ModelReply, answers: readonly Answered[], seen: Set<string>): Turn {
  const tried = answers.filter(({ status }) => status !== 'invalid' && status !== 'repeated');
  const known = seen.size;
  for (const { signature, text } of tried) seen.add(hash('sha256', JSON.stringify([signature, text])));
  const surplus = toolCalls.length > answers.length ? `Only your first ${answers.length} calls were taken.` : '';
  if (seen.size > known) return { answers, note: surplus, stall: undefined };
  const { status, text, call } = answers.at(-1)!;
  if (status === 'invalid') return { answers, note: surplus, stall: truncate(text.replace(/^Error: /, ''), 400) };
  const note = 'You have made that call before, with the same result. Try something else, or give your answer.';
  return { answers, note, stall: `it repeated a call of ${call.name}, which gave ${truncate(text, 200)}` };
}

function faultInText({ text, finish }: ModelReply): string | undefined {
  if (finish === 'length') return 'the reply was cut off at its limit of tokens';
  if (text.trim() === 'null') return 'the reply was only null';
  return text.trim() === '' ? 'the reply was empty' : undefined;
}

/** Why a result will not do: by the step's schema, by the agent's check, or as the manager has said. */
async function rejectionOf(
  { agent, context, input }: Work,
  result: unknown,
  name: string,
): Promise<string | undefined> {
  const { check } = agent;
  const parsed = await parseWith(agent.output, result);
  if (parsed.problem !== undefined) return parsed.problem;
  const problem =
    (context.outputSchema && compileSchema(context.outputSchema)(parsed.value)) ??
    (check && (await context.journal(`${name}, check`, () => problemFrom(() => check(parsed.value, input)))));
  if (problem || context.completeWhen.length === 0) return problem ?? undefined;
  // The manager's reason comes only to the next attempt. That journals it, and later ones find it there.
  let isNew = false;
  await context.journal(`${name}, result`, () => (isNew = true));
  const reason = (): string => {
    if (isNew || context.sentBack === undefined) throw NOT_SENT_BACK;
    return context.sentBack;
  };
  return context.journal(`${name}, sent back`, reason).catch((error: unknown) => {
    if (error === NOT_SENT_BACK) return undefined;
    throw error;
  });
}

function handsOff({ actions }: Actor, { toolCalls }: ModelReply): boolean {
  return toolCalls.some(({ name }) => actions.some((each) => each.name === name && each.kind === 'handoff'));
}

/** The receiver learns what became of the reply's other calls, but not their outputs, which its plan may not allow it. */
function handoffNote({ text }: ModelReply, answers: readonly Answered[]): string {
  const fates = answers
    .filter(({ handoff }) => !handoff)
    .map(({ call, status }) => `${call.name}: ${status === 'done' || status === 'rejected' ? 'done' : 'not done'}`);
  const others = fates.length > 0 ? `Calls made with the handoff: ${fates.join('; ')}` : '';
  return [truncate(text.trim(), limits.detailChars / 2), others].filter(Boolean).join('\n');
}

function turns(count: number): string {
  return count === 1 ? 'one turn' : `${count} turns`;
}
