import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Client, serve, tool } from '#lib/sdk/index.js';
import { premise, PremiseProcess } from './support/cli.js';
import { eventually } from './support/eventually.js';

const cwd = mkdtempSync(join(tmpdir(), 'premise-reload-'));
const write = (name: string, text: string) => writeFileSync(join(cwd, name), text);
const AGENT = `import { existsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { tool } from 'premise';
import { word } from './word.js';

export const say = tool({ name: 'say', run: (): string => word });
export const pid = tool({ name: 'pid', run: () => process.pid });
export const pay = tool({ name: 'pay', effect: true, approval: true, run: () => word });
export const hold = tool({
  name: 'hold',
  effect: true,
  async run() {
    console.log('holding');
    while (!existsSync('release')) await setTimeout(20);
    return word;
  },
});
`;
let dev: PremiseProcess;
let client: Client;
let http: string;

/** Makes an edit, and waits for what `premise dev` says of it. */
async function edited(edit: () => void, said: RegExp = /Reloaded/): Promise<string> {
  const from = dev.stderr.length;
  edit();
  await eventually(`${said}`, () => said.test(dev.stderr.slice(from)));
  return dev.stderr.slice(from);
}
const resultOf = async (agent: string) => (await client.run({ agent })).result;
const says = (word: string) => eventually(word, async () => (await resultOf('say')) === word);

beforeAll(async () => {
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(resolve('.'), join(cwd, 'node_modules', 'premise'));
  write('package.json', '{ "type": "commonjs" }');
  write('agent.ts', AGENT);
  write('word.ts', `export const word: string = await Promise.resolve('one');`);
  write('helper.yaml', 'name: helper\ndescription: First\ninstructions: Help.');
  dev = new PremiseProcess(
    ['dev', '--json', '--port', '0', '--http-port', '0', '--load', 'agent.ts', '--load', 'helper.yaml'],
    { cwd },
  );
  await eventually('dev', () => dev.stdout.endsWith('\n') || !dev.running);
  expect(dev.running, dev.stdout + dev.stderr).toBe(true);
  const addresses = JSON.parse(dev.stdout);
  [client, http] = [new Client({ server: addresses.grpc }), addresses.http];
});

afterAll(async () => {
  client?.close();
  await dev.stop();
  rmSync(cwd, { recursive: true, force: true });
});

it('reloads what a TypeScript module imports, and loses neither a waiting run nor an effect under way', async () => {
  await says('one');
  const [waiting, held] = [await client.submit({ agent: 'pay' }), await client.submit({ agent: 'hold' })];
  await eventually('the effect', () => dev.stderr.includes('holding'));
  write('word.tmp', `export const word = 'two';`);
  expect(await edited(() => renameSync(join(cwd, 'word.tmp'), join(cwd, 'word.ts')))).toContain('word.ts changed');
  await says('two');

  write('release', '');
  expect(await client.wait(held.id)).toMatchObject({ result: 'one', effects: [{ status: 'happened' }] });
  await client.asks.approve((await client.get(waiting.id)).asks[0]!.id);
  expect((await client.wait(waiting.id)).result).toBe('two');
  expect(dev.stderr.match(/Reloaded/g)).toHaveLength(1);
  expect(await (await fetch(`http://${http}/metrics`)).text()).toContain('premise_worker_attempts_total{name="pay"');
});

it('reports a broken edit, serves the last good version, and notices the file that was missing', async () => {
  expect(await edited(() => write('word.ts', 'export const word = ;'), /last good/)).toMatch(/word\.ts:1:/);
  expect(await edited(() => write('word.ts', `export { word } from './later.js';`), /last good/)).toContain('later');
  expect(await resultOf('say')).toBe('two');
  await edited(() => write('later.ts', `export const word = 'three';`));
  await says('three');
});

it('reloads an agent file, and names no --load that was not typed', async () => {
  await edited(() => write('helper.yaml', 'name: helper\ndescription: Second\ninstructions: Help.'));
  await eventually('it', async () => (await client.agents()).some(({ description }) => description === 'Second'));
  const args = ['run', 'helper.yaml', '--input', '{"task": "Help"}', '--detach', '--server', client.server];
  const { status, stderr } = await premise(args, { cwd });
  expect([status, stderr]).toEqual([0, expect.stringContaining('Only the name is read from helper.yaml')]);
  expect(stderr).not.toContain('--load is ignored');
});

it('takes back a name that another worker has left on record, and none that one still serves', async () => {
  const other = (name: string) => serve([tool({ name, run: () => 'remote' })], { server: client.server });
  const [gone, staying] = [await other('say'), await other('pid')];
  await gone.stop();
  await edited(() => write('word.ts', `export const word = 'four';`));
  await says('four');
  expect(await resultOf('pid')).toBe('remote');
  await staying.stop();
  await client.removeAgent('pid');
});

it('starts its worker again after a crash, and leaves none behind', async () => {
  const crashed = (await resultOf('pid')) as number;
  await edited(() => process.kill(crashed, 'SIGKILL'), /started again/);
  const pid = (await resultOf('pid')) as number;
  expect(await dev.stop('SIGINT')).toBe(0);
  expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  expect(dev.stdout.trimEnd().split('\n')).toHaveLength(1);
});

it('starts with nothing of its own to serve, for a worker that is remote', async () => {
  await dev.stop();
  const env = { PREMISE_BUILT_IN_AGENTS: 'off', PREMISE_DATA: join(cwd, 'bare') };
  dev = new PremiseProcess(['dev', '--json', '--port', '0', '--http-port', '0'], { cwd, env });
  await eventually('dev', () => dev.stdout.endsWith('\n') || !dev.running);
  expect(dev.stdout).toContain('"grpc"');
  client.close();
  client = new Client({ server: JSON.parse(dev.stdout).grpc });
  const worker = await serve([tool({ name: 'say', run: () => 'remote' })], { server: client.server });
  expect(await resultOf('say').finally(() => worker.stop())).toBe('remote');
  expect(await dev.stop('SIGINT')).toBe(0);
});
