// Fails if the protos break the baseline, or if an SDK's public API is not as its report says. `--update` records a
// change that was meant: it writes the reports, and moves the baseline, which a break never gets to do.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createPatch } from 'diff';
import { typescriptApi } from './typescript-api.js';

const FOLDER = 'test/compatibility';
const BASELINE = `${FOLDER}/proto.binpb`;
/** It reads Python's source. Another version may word the report differently. */
const GRIFFE = 'griffe==2.5.0';
const update = process.argv.includes('--update');

function settle(path, now) {
  const before = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
  if (before.equals(now)) return;
  if (update) return writeFileSync(path, now);
  if (path !== BASELINE) console.error(createPatch(path, String(before), String(now)));
  console.error(`${path} is out of date. If no program would break, run: npm run check:api -- --update`);
  process.exitCode = 1;
}

const { status } = spawnSync('buf', ['breaking', '--against', BASELINE], { stdio: 'inherit' });
if (status !== 0) process.exit(1);
settle(BASELINE, execFileSync('buf', ['build', '--exclude-source-info', '--as-file-descriptor-set', '-o', '-']));
settle(`${FOLDER}/typescript.txt`, Buffer.from(typescriptApi()));
if (!existsSync('.venv/bin/python')) execFileSync(process.env.PYTHON ?? 'python3', ['-m', 'venv', '.venv']);
execFileSync('.venv/bin/python', ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', GRIFFE]);
settle(`${FOLDER}/python.txt`, execFileSync('.venv/bin/python', ['scripts/compatibility/python_api.py']));
