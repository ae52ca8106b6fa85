import { tool } from 'premise';

const transfers = new Map();

/** Stands in for a bank that makes each transfer, and whose answer never arrives. */
const bank = {
  transfer({ reference, ...transfer }) {
    transfers.set(reference, { ...transfer, number: transfers.size + 1 });
    throw new Error('the connection was reset');
  },
  find: (reference) => transfers.get(reference),
};

// #region shown
export const transfer = tool({
  name: 'bank.transfer',
  effect: true,
  run: (args, { idempotencyKey }) => bank.transfer({ ...args, reference: idempotencyKey }),
  reconcile: async (_args, { idempotencyKey }) => {
    const output = await bank.find(idempotencyKey);
    return output ? { found: true, output } : { found: false };
  },
  finalAfterMs: 600_000, // the bank accepts no call later than this after its outcome was lost
});
// #endregion
