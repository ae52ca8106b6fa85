// The schemas for editors, against the parsers. The keys come from the parsers' own complaints, so a new one is noticed.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { afterAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { agentIn } from '#app/worker/agent-file.js';
import { jsonBytes } from '#lib/contracts/json.js';
import { compilePlan } from '#lib/runs/plan-compiler/compile-plan.js';
import { catalog } from '#lib/runs/testing/catalog.js';

const folder = mkdtempSync(join(tmpdir(), 'premise-schemas-'));
afterAll(() => rmSync(folder, { recursive: true }));

const MODEL = {
  PREMISE_MODEL: 'm',
  PREMISE_MODEL_URL: 'http://model.invalid/v1',
  PREMISE_CREDENTIAL_LOOK: 'secret-key',
};
const parsers = {
  plan: async (file: unknown) => compilePlan(jsonBytes(file), catalog),
  agent(file: unknown) {
    writeFileSync(join(folder, 'agent.json'), JSON.stringify(file));
    return agentIn(join(folder, 'agent.json'), MODEL);
  },
};
type Kind = keyof typeof parsers;

const texts = { plan: '', agent: '' };
for (const kind of ['plan', 'agent'] as const) texts[kind] = readFileSync(`schemas/${kind}.schema.json`, 'utf8');
const ajv = new Ajv({ strict: false });
const schemas = { plan: ajv.compile(JSON.parse(texts.plan)), agent: ajv.compile(JSON.parse(texts.agent)) };
const problemOf = (kind: Kind, file: unknown) =>
  parsers[kind](file).then(
    () => '',
    (error: Error) => error.message,
  );

/** What only a parser can know: which names exist, what an expression means, and how fields bear on each other. */
const BEYOND_SHAPE =
  /no worker offers|there is no|has no such|two steps|has maxAgeMs, |can cause no effect|has when, |, in [\w ]+ of |in (the check|assumption|result|input|output)|which is not|unknown (step|assumption)|is not a step|needs itself|is a (tool|specialist|planner)|refuses:|must be less than|no credential|(is|not) isolated/;

const first = { id: 'first', specialist: 'clerk', isolated: true };
const plan = (fields: object) => ({ goal: 'Go', steps: [first], ...fields });
const step = (fields: object) => plan({ steps: [first, { id: 'second', tool: 'look' }, { id: 'it', ...fields }] });
const agent = (fields: object) => ({ name: 'helper', instructions: 'Help.', ...fields });
const TASKS = {
  ...{ tool: 'pay', specialist: 'triage', planner: 'travel', plan: { steps: [first] }, question: 'Why?', sleepMs: 1 },
  ...{ sleepUntil: 1, waitFor: 'news', race: ['first', 'second'], commit: 'first' },
};

/** Each mapping of a file: its kind of file, its name, and the file around it. */
const MAPPINGS: [Kind, string, (fields: object) => object][] = [
  ['plan', 'a plan', plan],
  ['plan', 'a child plan', (fields) => step({ plan: { steps: [first], ...fields } })],
  ['plan', 'a budget', (fields) => plan({ budget: fields })],
  ['plan', 'an assumption', (fields) => plan({ assumptions: { it: { holds: 'true', ...fields } } })],
  ['plan', 'a compensation', (fields) => step({ tool: 'pay', compensate: { tool: 'unbook', ...fields } })],
  ['plan', 'a handoff', (fields) => step({ specialist: 'triage', handoffs: { billing: fields } })],
  ...Object.entries(TASKS).map(([key, value]): (typeof MAPPINGS)[0] => [
    'plan',
    `a ${key} step`,
    (fields) => step({ [key]: value, ...fields }),
  ]),
  ['agent', 'an agent', agent],
  ['agent', 'a delegate', (fields) => agent({ delegates: [agent({ name: 'other', ...fields })] })],
  ['agent', 'a budget', (fields) => agent({ budget: fields })],
  ['agent', 'a model', (fields) => agent({ model: { contextTokens: 10_000_000, ...fields } })],
  ['agent', 'a memory', (fields) => agent({ memory: { scope: 'notes', ...fields } })],
  ['agent', 'a reflection', (fields) => agent({ reflection: fields })],
];
const VALUES = [
  ...[undefined, null, true, false, -1, 0, 1, 1.5, '', ' ', 'true', 'look', 'first', '${input.x}', 'any', 'skip'],
  ...[[], ['look'], ['first'], ['true'], ['user'], [{}], {}, { look: 'true' }],
];
const UNLISTED: Record<string, string[]> = {
  'a memory': ['scope', 'k', 'classes', 'facts'],
  'a reflection': ['retries', 'taskClass', 'scope', 'ttlMs'],
};

/** Each bound that the schema states for a key, and the numbers beside it. */
function boundsOf(kind: Kind, key: string): number[] {
  const stated = texts[kind].matchAll(new RegExp(`"${key}": \\{[^}]*?"minimum": (\\d+),\\s*"maximum": (\\d+)`, 'g'));
  return [...stated].flatMap(([, least, most]) => [+least! - 1, +least!, +most!, +most! + 1]);
}

it.each(MAPPINGS)('agrees with the %s parser on each key of %s', async (kind, what, around) => {
  expect([await problemOf(kind, around({})), schemas[kind](around({}))]).toEqual(['', true]);
  const complaint = await problemOf(kind, around({ qqqqqq: 1 }));
  expect(schemas[kind](around({ qqqqqq: 1 }))).toBe(false);
  const keys = UNLISTED[what] ?? /the keys are ([\w, ]+)/.exec(complaint)![1]!.split(', ');
  const disagreements = [];
  // These would start programs.
  for (const key of keys.filter((each) => each !== 'mcpServers')) {
    for (const value of [...VALUES, ...boundsOf(kind, key)]) {
      const file = JSON.parse(JSON.stringify(around({ [key]: value })));
      const [problem, fits] = [await problemOf(kind, file), schemas[kind](file)];
      // A parser passes over a `false` that says nothing, and an editor need not.
      if (fits ? problem && !BEYOND_SHAPE.test(problem) : !problem && value !== false)
        disagreements.push(`${key}: ${JSON.stringify(value)} ${problem}`);
    }
  }
  expect(disagreements).toEqual([]);
});

it.each([
  ['plan', plan, 'plan'],
  ['plan', step, 'step'],
  ['agent', agent, 'agent'],
] as const)('offers no key that the %s parser lacks', async (kind, around, definition) => {
  const keys = /the keys are ([\w, ]+)/.exec(await problemOf(kind, around({ qqqqqq: 1 })))![1]!.split(', ');
  expect(Object.keys(JSON.parse(texts[kind]).definitions[definition].properties).sort()).toEqual(keys.sort());
});

it('lets a file in JSON name its schema', async () => {
  for (const [kind, file] of [
    ['plan', plan({ $schema: 'a' })],
    ['agent', agent({ $schema: 'a' })],
  ] as const) {
    expect([await problemOf(kind, file), schemas[kind](file)]).toEqual(['', true]);
  }
});

it('takes every plan and agent among the examples and templates', () => {
  const paths = ['examples', 'templates'].flatMap((top) =>
    readdirSync(top, { recursive: true }).map((path) => join(top, String(path))),
  );
  const files = paths
    .filter((path) => /(?<!shop)\.yaml$/.test(path))
    .map((path) => ({ path, file: parse(readFileSync(path, 'utf8')) }));
  const known = files.filter(({ file }) => file.steps || file.instructions);
  expect(known.length).toBeGreaterThan(5);
  expect(known.filter(({ file }) => !schemas[file.steps ? 'plan' : 'agent'](file))).toEqual([]);
});
