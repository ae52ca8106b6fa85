import { specialist, tool } from 'premise';
import { z } from 'zod';

const order = z.string().min(1).describe("The order's id");

export const lookUp = tool({
  name: 'look_up',
  description: 'Gives the status and the total of an order.',
  input: z.object({ order }),
  run: ({ order }) => ({ status: order.startsWith('lost-') ? 'lost' : 'delivered', total: 80 }),
});

export const refund = tool({
  name: 'refund',
  description: 'Pays an order back.',
  input: z.object({ order, amount: z.number().positive() }),
  effect: true,
  approval: 'args.amount > 50',
  // Call your payment provider here, and give it the key, which is the same for every try of this call.
  run: ({ amount }, { idempotencyKey }) => ({ refunded: amount, reference: idempotencyKey }),
});

export const support = specialist({
  name: 'support',
  description: 'Refunds an order that never arrived.',
  input: z.object({ order }),
  tools: [lookUp, refund],
  async run({ order }, context) {
    const { status, total } = await context.call(lookUp, { order });
    if (status !== 'lost') return { refunded: 0 };
    const { refunded } = await context.call(refund, { order, amount: total });
    return { refunded };
  },
});
