// The tools and agents that the manual's plans and triggers name.
import { setTimeout as sleep } from 'node:timers/promises';
import { specialist, tool, WorkError } from 'premise';

const travel = [
  tool({ name: 'seats.free', run: () => ({ seats: ['12A', '12C'] }) }),
  tool({ name: 'hotels.book', effect: true, run: () => ({ id: 'room-7' }) }),
  tool({ name: 'hotels.cancel', effect: true, input: { type: 'object', required: ['booking'] }, run: () => 'done' }),
  tool({
    name: 'flights.book',
    effect: true,
    run() {
      throw new WorkError('the flight is full', { retry: false, happened: false });
    },
  }),
  specialist({ name: 'researcher', run: ({ city }) => `${city} is worth a visit` }),
];

const orders = [
  tool({ name: 'orders.look-up', run: ({ order }) => ({ order, total: 80 }) }),
  tool({ name: 'orders.refund', effect: true, run: (refund) => refund }),
  specialist({ name: 'triage', run: (ticket, context) => context.handOff('billing', ticket, 'It is about money') }),
  specialist({
    name: 'billing',
    run: async (ticket, context) => ({ reply: 'Refunded', refund: await context.call('orders.refund', ticket) }),
  }),
  tool({ name: 'quotes.near', run: () => ({ price: 24 }) }),
  tool({ name: 'quotes.far', run: (_input, { signal }) => sleep(600_000, { price: 9 }, { signal }) }),
];

const writing = [
  tool({ name: 'files.write', effect: true, run: ({ text }) => ({ written: text }) }),
  specialist({
    name: 'editor',
    async run(length, context) {
      await context.call('files.write', { text: `The ${length} draft` });
      return { score: length === 'short' ? 0.9 : 0.4 };
    },
  }),
  specialist({
    name: 'greeter',
    async run(_input, context) {
      const text = context.stream();
      for (const word of ['Good ', 'morning']) text.write(word);
      await text.end();
      return null;
    },
  }),
];

const triggered = ['inspector', 'reviewer'].map((name) => specialist({ name, run: (event) => event }));

const evaluated = ['my-agent', 'my-team'].map((name) =>
  specialist({
    name,
    tools: ['calculator'],
    async run({ task }, context) {
      const { result } = await context.call('calculator', { expression: task.match(/\d+/g).join(' * ') });
      return { answer: `It is ${result}.` };
    },
  }),
);

export default [...travel, ...orders, ...writing, ...triggered, ...evaluated];
