import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { Client } from '#lib/sdk/index.js';
import { PremiseProcess } from './support/cli.js';
import { eventually } from './support/eventually.js';
import { PYTHON } from './support/python.js';

const AGENT = 'from premise import tool\nfrom word import WORD\n\n@tool\ndef say() -> str:\n    return WORD\n';

it('reloads what a Python file imports, and outlasts a broken edit', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'premise-reload-'));
  writeFileSync(join(cwd, 'agent.py'), AGENT);
  writeFileSync(join(cwd, 'word.py'), 'WORD = "one"');
  const args = ['dev', '--json', '--port', '0', '--http-port', '0', '--load', 'agent.py'];
  const dev = new PremiseProcess(args, { cwd, env: { PREMISE_PYTHON: PYTHON } });
  onTestFinished(() => dev.stop().then(() => rmSync(cwd, { recursive: true, force: true })));
  await eventually('dev', () => dev.stdout.endsWith('\n'));
  expect(dev.stdout).toContain('"grpc"');
  const client = new Client({ server: JSON.parse(dev.stdout).grpc });
  onTestFinished(() => client.close());
  const said = async () => (await client.run({ agent: 'say' })).result;

  writeFileSync(join(cwd, 'word.py'), 'WORD = ');
  await eventually('the report', () => dev.stderr.includes('the last code still serves'));
  expect([dev.stderr.includes('SyntaxError'), await said()]).toEqual([true, 'one']);
  writeFileSync(join(cwd, 'word.py'), 'WORD = "second"');
  await eventually('the new code', async () => (await said()) === 'second');
  expect(await dev.stop('SIGINT')).toBe(0);
});
