import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { parseAllDocuments } from 'yaml';
import { isProgram, programsOnPath } from '#app/cli/embedded/program-paths.js';
import { toolBinDir } from '#test/support/programs.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CHART = join(ROOT, 'deploy/helm/premise');
export const EVERY_OPTION = join(ROOT, 'test/deploy/every-option.yaml');

export type Resource = Record<string, any>;

/** The copy that .ci/run installs, or else one on PATH. */
export function program(name: string): string {
  const path = [join(toolBinDir(), '../../deploy-tools/bin', name), ...programsOnPath(name, process.env)].find(
    isProgram,
  );
  if (!path) throw new Error(`these checks need ${name}: see docs/deploy.md`);
  return path;
}

/** Runs a program to its end, and rejects unless it succeeds. */
export function run(name: string, args: string[], { input = '', env = {}, cwd = ROOT } = {}) {
  const running = promisify(execFile)(program(name), args, { cwd, env: { ...process.env, ...env }, maxBuffer: 1e8 });
  running.child.stdin?.on('error', () => undefined).end(input);
  return running;
}

/** The chart as the release `premise` in the namespace `agents`. */
export async function render(...args: string[]): Promise<{ text: string; resources: Resource[] }> {
  const { stdout: text } = await run('helm', ['template', 'premise', CHART, '--namespace', 'agents', ...args]);
  return { text, resources: parseAllDocuments(text).flatMap((document) => document.toJS() ?? []) };
}

export function find(resources: Resource[], kind: string, name: string): Resource {
  const found = resources.find((each) => each.kind === kind && each.metadata.name === name);
  if (!found) throw new Error(`there is no ${kind} named ${name}`);
  return found;
}

/** A certificate for these names, as the keys of a TLS Secret. All that are made in one folder share an authority. */
export async function certificate(folder: string, ...names: string[]): Promise<Record<string, string>> {
  const make = (name: string, ...more: string[]) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    return run('openssl', ['req', '-x509', ...key, '-out', `${name}.crt`, '-subj', `/CN=${name}`, ...more], {
      cwd: folder,
    });
  };
  if (!existsSync(join(folder, 'ca.crt'))) await make('ca');
  const extensions = ['-addext', `subjectAltName=${names.join()}`, '-addext', 'basicConstraints=CA:false'];
  await make('tls', '-CA', 'ca.crt', '-CAkey', 'ca.key', ...extensions);
  const files = ['ca.crt', 'tls.crt', 'tls.key'];
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}
