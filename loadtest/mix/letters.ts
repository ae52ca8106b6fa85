// The work of the mix: a customer's letter is answered with a fact that only recall can supply.
import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ScriptedRequest } from '#lib/agents/scripted/index.js';
import type { Client, PlanFile } from '#lib/sdk/index.js';

const SCOPE = 'customers';
const CUSTOMERS = 1_000;
const LETTER_CHARS = 10_000;
const MODEL_MS = 1_000;
const WORDS = `the order came late and two parts were missing so we could not finish our work on time please send them
  again or refund what was paid since this has happened before with another delivery from your northern depot`.split(
  /\s+/,
);

const PLAN: PlanFile = {
  goal: 'Answer a letter',
  steps: [
    { id: 'find', tool: 'recall', input: { scope: SCOPE, query: '${input.customer}' } },
    { id: 'draft', needs: ['find'], specialist: 'write', input: { letter: '${input.letter}', notes: '${steps.find}' } },
    {
      id: 'revise',
      needs: ['draft'],
      specialist: 'write',
      input: { letter: '${input.letter}', notes: '${steps.draft}' },
    },
    { id: 'send', needs: ['revise'], tool: 'send', input: { letter: '${input.letter}', answer: '${steps.revise}' } },
  ],
  result: '${steps.send}',
};
const PLAN_TEXT = JSON.stringify(PLAN);
export const STEPS = PLAN.steps.length;

function prose(seed: string, chars: number): string {
  let text = '';
  while (text.length < chars) {
    for (const byte of hash('sha512', `${seed} ${text.length}`, 'buffer')) text += `${WORDS[byte % WORDS.length]} `;
  }
  return `${text.slice(0, chars - 1)}.`;
}

function factAbout(customer: string): string {
  return `${customer} has the contract ${hash('sha256', customer).slice(0, 8)}.`;
}

/** About a hundred words. */
function answerWith(fact: string): string {
  return `${fact} ${prose(fact, 550)}`;
}

/** The scripted model. It repeats the fact about the letter's writer, if its prompt has one. */
export async function reply({ text }: ScriptedRequest): Promise<string> {
  await sleep(MODEL_MS);
  const customer = /From (customer\d+):/.exec(text)?.[1];
  return answerWith(new RegExp(`${customer} has the contract \\w+\\.`).exec(text)?.[0] ?? 'Nothing was recalled.');
}

export async function rememberCustomers(client: Client, signal: AbortSignal): Promise<void> {
  const scope = client.memory.scope(SCOPE);
  const drafts = Array.from({ length: CUSTOMERS }, (_, n) => ({ text: factAbout(`customer${n}`) }));
  await scope.rememberAll(drafts, { signal });
  const { unembedded, model } = await scope.embedded({ signal });
  if (unembedded > 0) throw new Error(`${unembedded} records have no vector. ${model.detail}`);
}

/** Makes one run, and fails unless its result is right to the letter. */
export async function answerLetter(client: Client, n: number): Promise<void> {
  const customer = `customer${n % CUSTOMERS}`;
  const letter = `From ${customer}: ${prose(`${n}`, LETTER_CHARS)}`;
  const { status, reason, result } = await client.run({ plan: PLAN_TEXT, input: { customer, letter } });
  if (status !== 'succeeded') throw new Error(`a run is ${status}: ${reason}`);
  if (result !== `${answerWith(factAbout(customer))}\n\n${letter}`)
    throw new Error(`a result is wrong, and begins "${String(result).slice(0, 21)}"`);
}
