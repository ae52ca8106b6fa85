import { specialist, tool } from 'premise';
import { z } from 'zod';

const claim = z.object({ order: z.string(), amount: z.number().positive() });

export const refund = tool({
  name: 'refund',
  input: claim,
  effect: true,
  approval: 'args.amount > 50',
  run: ({ order, amount }) => `refunded ${amount} for ${order}`,
});

export const support = specialist({
  name: 'support',
  input: claim,
  tools: [refund],
  run: (input, context) => context.call(refund, input),
});
