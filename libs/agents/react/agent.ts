import { limits } from '#lib/contracts/limits.js';
import { PremiseError, specialist, WorkError } from '#lib/sdk/index.js';
import type { AgentContext, InputOf, Named, OutputOf, Schema, Specialist } from '#lib/sdk/index.js';
import { Recollection } from '../conversation/recollection.js';
import { requireModel } from '../models/from-env.js';
import { Reflection } from '../reflection/reflection.js';
import { actionsOf, nameOf, needsOf } from './actions.js';
import { Actor } from './actor.js';
import { react, type Outcome, type Work } from './loop.js';
import { openingOf, requestOf } from './opening.js';
import { problemWithOptions, type AgentOptions, type Answer, type AnyAgent, type Task } from './options.js';

const TASK = {
  type: 'object',
  required: ['task'],
  properties: {
    task: { type: 'string', pattern: '\\S', description: 'What is to be done, with all that is needed to do it' },
    conversation: {
      ...{ type: 'string', minLength: 1, maxLength: limits.keyChars },
      description: 'Runs with the same name here, and the same subject, are one conversation',
    },
  },
};

/** Defines a specialist in which a model chooses what to call, until it has a result. */
export function agent<I = Task, O = Answer, In extends Schema = Schema, Out extends Schema = Schema>(
  options: AgentOptions<OutputOf<In, I>, OutputOf<Out, O>, In, Out>,
): Specialist<InputOf<In, I>, OutputOf<Out, O>, OutputOf<In, I>, InputOf<Out, O>> {
  const own = options as AnyAgent;
  const problem = problemWithOptions(own);
  if (problem)
    throw new PremiseError('config_invalid', `cannot define ${JSON.stringify(own.name)}: ${problem.message}`);
  const { name, version, description, slots, input = TASK, output, handoffs, budget } = own;
  const lent = needsOf(options.delegates);
  return specialist<never, never>({
    ...{ name, version, description, slots, input, output, handoffs, budget },
    tools: distinct([...(options.tools ?? []), ...lent.tools]),
    delegates: distinct([...(options.delegates ?? []), ...lent.delegates]),
    run: (given, context) => run(own, given, context) as Promise<never>,
  });
}

async function run(options: AnyAgent, input: unknown, context: AgentContext): Promise<unknown> {
  const model = requireModel(options.model);
  const { message, conversation } = requestOf(input);
  const actor = new Actor(options, context, actionsOf(options, context, conversation));
  const work: Work = { agent: options, context, model, input, actor };
  const [recollection, reflection] = await Promise.all([
    Recollection.of(work, message, conversation),
    Reflection.of(work, message),
  ]);
  const opening = openingOf(work, recollection.items, message);

  let outcome: Outcome = await react(work, [...opening, ...(reflection?.items ?? [])], '');
  for (let tries = 2; outcome.kind === 'failed'; tries++) {
    if (!(await reflection?.learnFrom(outcome)))
      throw new WorkError(`${options.name} gave up: ${outcome.why}`, { retry: false });
    outcome = await react(work, [...opening, ...reflection!.items], `try ${tries}, `);
  }
  if (!reflection?.isTrial) await recollection.keep(outcome.kind === 'answered' ? outcome.text : undefined);
  return outcome.kind === 'answered' ? outcome.result : context.handOff(outcome.to, outcome.input, outcome.note);
}

function distinct(all: readonly Named[]): Named[] {
  return all.filter((each, at) => all.findIndex((other) => nameOf(other) === nameOf(each)) === at);
}
