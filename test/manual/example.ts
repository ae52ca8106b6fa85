import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it, type TestContext } from 'vitest';
import { EXAMPLES } from '../support/cli.js';
import { PYTHON } from '../support/python.js';

/** A file under examples/. */
export class Example {
  isUsed = false;

  constructor(private readonly name: string) {}

  get path(): string {
    this.isUsed = true;
    return join(EXAMPLES, this.name);
  }

  get text(): string {
    return readFileSync(this.path, 'utf8');
  }

  load(): Promise<any> {
    return import(this.path);
  }

  /** Runs it as a program, with only these of Premise's settings, and gives what it printed. */
  async output(env: Record<string, string> = {}): Promise<string> {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('PREMISE_'));
    const program = this.name.endsWith('.py') ? PYTHON : process.execPath;
    const args = this.name.endsWith('.ts') ? ['--import', 'tsx', this.path] : [this.path];
    return (await promisify(execFile)(program, args, { env: { ...Object.fromEntries(inherited), ...env } })).stdout;
  }
}

/** What runs each file, by its path from examples/. A file that a page shows must have one. */
export type Cases = Record<string, (example: Example, context: TestContext) => void | Promise<void>>;

export function runEach(cases: Cases): void {
  it.for(Object.keys(cases))('examples/%s', async (name, context) => {
    const example = new Example(name);
    await cases[name]!(example, context);
    expect(example.isUsed, 'the case uses its file').toBe(true);
  });
}
