// The user's module of a stored fixture, which keeps a copy of it.
import { planner, specialist, tool, WorkError } from 'premise';

export const echo = tool({ name: 'echo', run: (input) => input });
export const search = tool({ name: 'search', cost: { usd: 0.01 }, run: () => 'found' });
export const pay = tool({ name: 'pay', effect: true, run: (input) => ({ paid: input }) });

export const refund = tool({ name: 'refund', effect: true, key: 'refund:1', run: () => 'refunded' });

export const decline = tool({
  name: 'decline',
  effect: true,
  run() {
    throw new WorkError('declined', { happened: false, retry: false });
  },
});

export const vanish = tool({
  name: 'vanish',
  effect: true,
  run() {
    throw new Error('the connection broke');
  },
  reconcile: () => ({ found: false }),
});

export const reader = specialist({
  name: 'reader',
  async run({ scope, id }, context) {
    const { text } = await context.memory(scope).get(id);
    const stream = context.stream();
    stream.write(text);
    await stream.end();
    return context.call(refund, { text });
  },
});

/** It rests with a journal, until its child has had the observation `go`. */
export const patient = specialist({
  name: 'patient',
  async run(_input, context) {
    const token = await context.journal('draw', () => Math.random());
    const paid = await context.call(pay, { token });
    await context.delegate({ plan: { goal: 'Wait', steps: [{ id: 'go', waitFor: 'go' }] } });
    return paid.paid.token === token;
  },
});

export const front = specialist({ name: 'front', run: (input, context) => context.handOff('back', input, 'Yours') });
export const back = specialist({ name: 'back', run: (_input, context) => context.ask('Which one?') });

export const mender = planner({
  name: 'mender',
  plan: () => ({ goal: 'Mend', steps: [{ id: 'mend', tool: 'echo' }] }),
});
