// Fails if `npm run generate` changes anything, which means that generated code was behind its source.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const folders = ['libs/contracts/generated', 'sdk/python/src'];

function snapshot() {
  const paths = folders.flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)));
  return new Map(paths.filter((path) => /\.(?:ts|pyi?)$/.test(path)).map((path) => [path, readFileSync(path, 'utf8')]));
}

const before = snapshot();
execFileSync(process.execPath, ['scripts/generate.js'], { stdio: 'inherit' });
const after = snapshot();
const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
  (name) => before.get(name) !== after.get(name),
);
if (changed.length > 0) {
  console.error(`Generated code was out of date, and has been regenerated. Commit: ${changed.join(', ')}`);
  process.exitCode = 1;
}
