// premise run support --load examples/support/support.js --input '{"task": "Order 17 never came. I want my money back."}'
import { tool } from 'premise';
// #region agent
import { agent } from 'premise/agents';
// #endregion

const orders = new Map([[17, { status: 'lost', total: 80 }]]);
const order = { type: 'object', required: ['order'], properties: { order: { type: 'integer' } } };

const lookUp = tool({
  name: 'look_up_order',
  description: "Gives an order's status and total.",
  input: order,
  run: ({ order }) => orders.get(order) ?? { status: 'no such order' },
});

const refund = tool({
  name: 'refund_order',
  description: 'Refunds an order in full.',
  input: order,
  effect: true,
  approval: true,
  key: 'refund:${args.order}',
  run: ({ order }) => ({ refunded: orders.get(order)?.total ?? 0 }),
});

// #region agent
export const support = agent({
  name: 'support',
  instructions: 'Resolve the ticket. Look the order up first, and refund it only if it is lost.',
  tools: [lookUp, refund],
  budget: { tokens: 50_000 },
});
// #endregion
