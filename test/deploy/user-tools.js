// What a user's pool serves.
import { tool, WorkError } from 'premise';

export const refund = tool({
  name: 'shop.refund',
  effect: true,
  credentials: ['shop'],
  run({ loseAnswer }, context) {
    if (loseAnswer) throw new Error('the connection broke');
    return { credentialChars: context.credential('shop').length };
  },
});

export const decline = tool({
  name: 'shop.decline',
  run() {
    throw new WorkError('the card was declined', { retry: false });
  },
});

export const linger = tool({
  name: 'shop.linger',
  run: (_input, { signal }) => new Promise((resolve) => signal.addEventListener('abort', () => resolve(null))),
});
