import { buildPlan, planner, tool } from 'premise';
import { z } from 'zod';
import { refund } from '../first-agent/agent.js';

const ticket = z.object({ order: z.string() });
const lookUp = tool({ name: 'look-up', input: ticket, run: () => ({ status: 'lost', total: 20 }) });

const refunds = planner({
  name: 'refunds',
  input: ticket,
  plan: ({ input: { order } }) =>
    buildPlan('Refund an order that never arrived', ({ step, assume, cel, text }) => {
      const found = step('find', lookUp, { order });
      const lost = assume('lost', cel`${found.status} == "lost"`);
      const receipt = step('pay', refund, { order, amount: found.total }, { assumes: [lost] });
      return text`We have ${receipt}.`;
    }),
});

export default [refunds, lookUp, refund];
