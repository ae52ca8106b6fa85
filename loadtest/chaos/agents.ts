// What the workers serve. Each effect is a call to the bank, which counts them outside Premise.
import { request } from 'node:http';
import { sleep, systemClock } from '#lib/platform/clock.js';
import { planner, specialist, tool, type ToolContext } from '#lib/sdk/index.js';
import type { BankRequest } from './bank.js';

interface Order {
  readonly ref: string;
}

/** One try, on a connection of its own: a client that retried by itself would be counted against Premise. */
function callBank({ ref }: Order, { idempotencyKey }: ToolContext, idempotent: boolean = false): Promise<string> {
  return new Promise((resolve, reject) => {
    request(process.env.BANK_URL ?? '', { method: 'POST', agent: false }, (response) => {
      response.resume().on('end', () => resolve(ref));
    })
      .on('error', reject)
      .end(JSON.stringify({ ref, idempotencyKey, idempotent } satisfies BankRequest));
  });
}

export const look = tool<Order>({ name: 'look', run: ({ ref }) => sleep(systemClock, 20).then(() => ref) });
export const pay = tool<Order>({ name: 'pay', effect: true, run: callBank });
export const reserve = tool<Order>({
  name: 'reserve',
  effect: true,
  idempotent: true,
  run: (order, context) => callBank(order, context, true),
});
export const refund = tool<Order>({ name: 'refund', effect: true, key: 'refund:${args.ref}', run: callBank });

export const clerk = specialist<Order>({
  name: 'clerk',
  tools: [look, pay],
  async run(order, context) {
    await context.call(look, order);
    await context.call(pay, order);
    return context.call(look, { ref: 'receipt' }).then(() => order.ref);
  },
});

/** Repairs a plan whose premise fell with one that does nothing. */
export const standDown = planner({
  name: 'stand-down',
  plan: () => ({
    goal: 'Stand down',
    steps: [{ id: 'note', tool: 'look', input: '${input}' }],
    result: '${steps.note}',
  }),
});
