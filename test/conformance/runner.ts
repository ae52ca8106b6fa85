import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { parseResult, stringifyJson } from '#lib/contracts/json.js';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export type Command = readonly [string, ...string[]];
export const TYPESCRIPT: Command = [process.execPath, here('runners/typescript.js')];
export const PYTHON_RUNNER = here('runners/python.py');

export interface Answer {
  value?: unknown;
  error?: { code: string | null; message: string };
}

/** A process that answers requests with one SDK. It ends when its input does. */
export class Runner {
  stderr = '';
  private readonly child: ChildProcessByStdio<Writable, Readable, Readable>;
  private readonly waiting = new Map<number, (answer: Answer) => void>();
  private readonly ended: Promise<Answer>;
  private requests = 0;

  constructor([program, ...args]: Command) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('PREMISE_'));
    const env = { ...Object.fromEntries(inherited), PREMISE_CREDENTIAL_SHOP: 'Bearer s3cret/t0ken+value' };
    this.child = spawn(program, args, { env });
    this.child.stdin.on('error', () => undefined);
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    this.ended = new Promise((resolve) =>
      this.child.once('close', () => resolve({ error: { code: null, message: `the runner ended: ${this.stderr}` } })),
    );
    createInterface({ input: this.child.stdout }).on('line', (line) => {
      const { id, ...answer } = parseResult(line) as unknown as Answer & { id: number };
      this.waiting.get(id)?.(answer);
    });
  }

  ask(request: string, fields: object): Promise<Answer> {
    const id = ++this.requests;
    this.child.stdin.write(`${stringifyJson({ id, request, ...fields })}\n`);
    return Promise.race([new Promise<Answer>((resolve) => this.waiting.set(id, resolve)), this.ended]);
  }

  async kill(): Promise<void> {
    this.child.kill('SIGKILL');
    await this.ended;
  }
}
