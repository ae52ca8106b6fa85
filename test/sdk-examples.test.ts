import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';

const node = (...args: string[]) => promisify(execFile)(process.execPath, ['--import', 'tsx', ...args]);

it.each([
  ['README.md', 'first-agent/agent.ts'],
  ['README.md', 'first-agent/agent.py'],
  ['docs/sdk.md', 'first-agent/agent.ts'],
  ['docs/plan-builder.md', 'typescript/plan.ts'],
  ['docs/nest.md', 'typescript/shop.module.ts'],
  ['docs/testing.md', 'typescript/support.test.ts'],
])('%s shows all of %s, in 30 lines or fewer', (page, example) => {
  const code = readFileSync(`examples/${example}`, 'utf8');
  expect(readFileSync(page, 'utf8')).toContain(code);
  expect(code.trimEnd().split('\n').length).toBeLessThanOrEqual(30);
});

it('passes the example of a test', async () => {
  expect((await node('--test-reporter', 'tap', 'examples/typescript/support.test.ts')).stdout).toContain('# pass 1');
});

it('runs the example of a plan, and ends without its kit being closed', async () => {
  const program = `import { testKit } from 'premise/testing';
    import definitions from './examples/typescript/plan.ts';
    const kit = await testKit(definitions);
    console.log((await kit.run({ agent: 'refunds', input: { order: '\${nowMs}' } })).result);`;
  expect((await node('--input-type=module', '--eval', program)).stdout).toBe('We have refunded 20 for ${nowMs}.\n');
});
