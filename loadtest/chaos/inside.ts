// The first process of the namespaces that main.ts makes. All the others end when it does.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '#lib/platform/errors.js';
import { Bank } from './bank.js';
import { RESUME_WITHIN_MS, slowRecoveries, violationsIn, type Violation } from './checker.js';
import { BANK_PORT, Installation } from './installation.js';
import type { ChaosOptions } from './options.js';
import { Trial } from './trial.js';

const SHOWN_VIOLATIONS = 50;

// Neither unshare nor a namespace's first process heeds Ctrl-C or SIGTERM. This pipe closes however main.ts ends.
process.stdin.on('end', () => process.exit(1)).resume();

const options = JSON.parse(process.argv[2] ?? '') as ChaosOptions;
const folder = mkdtempSync(join(options.dir, 'premise-chaos-'));
console.error(`Seed ${options.seed}. The stores and logs are in ${folder}`);
const installation = new Installation(options, folder);
const bank = new Bank();
await bank.listen(BANK_PORT);

const trial = new Trial(options, installation, bank);
const violations: Violation[] = await trial
  .run()
  .then(violationsIn, (error: unknown) => [{ kind: 'stuck', about: 'the installation', detail: messageOf(error) }]);
const { cases, faults } = trial;
if (options.judgesTime) violations.push(...slowRecoveries(faults));
for (const { name, crash } of installation.hosts)
  if (crash) violations.push({ kind: 'crash', about: name, detail: crash });
await Promise.all(installation.hosts.map((host) => host.end('SIGKILL')));
if (violations.length === 0) rmSync(folder, { recursive: true, maxRetries: 5 });
else writeFileSync(join(folder, 'history.json'), JSON.stringify({ cases, faults, calls: bank.calls }));

const resumedInMs = Object.keys(RESUME_WITHIN_MS).map((wanted) => {
  const times = faults.flatMap(({ kind, resumedInMs }) => (kind === wanted ? (resumedInMs ?? []) : []));
  return [wanted, times.sort((a, b) => a - b)] as const;
});
const unknowns = cases.flatMap((each) => Object.values(each.unknowns));
const settledAs = (wanted: boolean): number => unknowns.filter(({ happened }) => happened === wanted).length;
const result = {
  ...{ runs: cases.length, faults: faults.length, violations, seed: options.seed, effects: bank.calls.length },
  unknownOutcomes: { seen: unknowns.length, happened: settledAs(true), didNotHappen: settledAs(false) },
  resumedInMs: Object.fromEntries(resumedInMs),
};
const lines = [
  ...violations.slice(0, SHOWN_VIOLATIONS).map(({ kind, about, detail }) => `${kind}: ${about}: ${detail}`),
  ...resumedInMs.map(([kind, times]) => `Work resumed after ${kind} in ${times.join(', ') || 'no'} ms`),
  `${result.runs} runs, ${result.effects} calls of the bank`,
  `${unknowns.length} unknown outcomes: ${settledAs(true)} settled as happened, and ${settledAs(false)} as not`,
  `${result.faults} faults, ${violations.length} violations`,
];
process.stdout.write(`${options.json ? JSON.stringify(result) : lines.join('\n')}\n`, () =>
  process.exit(violations.length > 0 ? 1 : 0),
);
