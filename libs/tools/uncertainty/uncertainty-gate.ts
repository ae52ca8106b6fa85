import {
  checkInterval,
  type Interval,
  type IntervalRule,
  isInDoubt,
  type Verdict,
} from '#lib/quant/gate/check-interval.js';
import { specialist, type Specialist, tool, type Tool, WorkError } from '#lib/sdk/index.js';

export interface CheckInput extends IntervalRule {
  /** Any result that has these three. Its other fields are ignored. */
  interval: Interval;
}

export interface GateInput extends CheckInput {
  /** What to do when only uncertainty stands in the way. Default `decline`. */
  otherwise?: 'decline' | 'ask';
  /** What a person is asked, after the reasons. */
  question?: string;
}

const number = (description: string): object => ({ type: 'number', description });

/** The JSON Schema of an `Interval`. */
export const intervalField = {
  type: 'object',
  required: ['estimate', 'lower', 'upper'],
  properties: { estimate: { type: 'number' }, lower: { type: 'number' }, upper: { type: 'number' } },
};

const checkFields = {
  interval: intervalField,
  name: { type: 'string', maxLength: 200, description: 'What is estimated, such as "demand"' },
  tolerance: { ...number('The most that half the width may be, over the estimate. Default 0.15'), minimum: 0 },
  above: number('The lower bound must be above this'),
  below: number('The upper bound must be below this'),
  min: number('An estimate under this is a mistake'),
  max: number('An estimate over this is a mistake'),
  after: {
    type: 'array',
    description: 'Verdicts of earlier gates, which must have passed',
    items: {
      type: 'object',
      required: ['passed', 'name'],
      properties: { passed: { type: 'boolean' }, name: { type: 'string' } },
    },
  },
};

function verdictOn({ interval, ...rule }: CheckInput): Verdict {
  // A whole number past 2^53 arrives as a bigint.
  const { estimate, lower, upper } = interval;
  return checkInterval({ estimate: Number(estimate), lower: Number(lower), upper: Number(upper) }, rule);
}

/** The rule alone, which an agent can call. */
export const uncertaintyCheck: Tool<CheckInput, Verdict> = tool({
  name: 'uncertainty.check',
  description: 'Says whether an estimate is sane, certain enough and clear of a threshold. Act only if it has passed.',
  input: { type: 'object', required: ['interval'], properties: checkFields, additionalProperties: false },
  run: verdictOn,
});

/** The rule as a plan's step, which can put a doubtful case to a person. */
export const uncertaintyGate: Specialist<GateInput, Verdict> = specialist<GateInput, Verdict>({
  name: 'uncertainty.gate',
  description: 'Passes an estimate that is certain enough to act on. Otherwise it declines, or asks a person.',
  input: {
    type: 'object',
    required: ['interval'],
    properties: {
      ...checkFields,
      otherwise: { enum: ['decline', 'ask'] },
      question: { type: 'string', minLength: 1, maxLength: 2000 },
    },
    additionalProperties: false,
  },
  async run({ otherwise, question = 'Go ahead all the same?', ...input }, context) {
    const verdict = verdictOn(input);
    if (otherwise !== 'ask' || !isInDoubt(verdict)) return verdict;
    const answer = await context
      .ask<boolean | null>({
        text: `Too uncertain to act on: ${verdict.reasons.map(({ message }) => message).join('; ')}. ${question}`,
        input: verdict,
        schema: { type: ['boolean', 'null'] },
        defaultAnswer: null,
      })
      .catch((error: unknown) => {
        if (error instanceof WorkError && error.code === 'denied') return false;
        throw error;
      });
    return answer === null ? verdict : { ...verdict, passed: answer, decidedBy: 'person' };
  },
});
