import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** How long a call stays open after it has taken effect, in which a fault loses its outcome. */
const ANSWER_AFTER_MS = 100;

export interface BankCall {
  readonly ref: string;
  readonly idempotencyKey: string;
  readonly atMs: number;
}

/** The outside world. It refuses nothing and forgets nothing. */
export async function startBank(port: number): Promise<readonly BankCall[]> {
  const calls: BankCall[] = [];
  const server = createServer((request, response) => {
    json(request).then(
      (call) => {
        calls.push({ ...(call as BankCall), atMs: Date.now() });
        setTimeout(() => response.end(), ANSWER_AFTER_MS);
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(port), 'listening');
  return calls;
}
