// Premise beside its peers. The systems take turns, each turn on empty stores.
import { mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findNatsServer } from '#app/cli/embedded/index.js';
import { messageOf } from '#lib/platform/errors.js';
import { DEFAULT_ROUNDS, type Bench, type Outcome } from '../bench.js';
import { DEFAULT_SECONDS, type LoopFigures } from '../closed-loop.js';
import { bareFsyncMs, rounded } from '../workload.js';
import { CONTENDERS, type Contender } from './contenders.js';
import { findNode, findTemporal, installedVersion, installPeers, output } from './install.js';
import { runIsolated } from './namespaces.js';
import { comparison, type Entry } from './report.js';
import type { Turn, TurnResult } from './turn.js';

/** A turn may take this long, and ten times its `seconds`, before it counts as stuck. */
const START_MS = 120_000;

/** Installs what each needs. One that cannot be had keeps the reason. */
async function prepare(contenders: readonly Contender[], signal: AbortSignal): Promise<[Entry[], temporal: string]> {
  const entries: Entry[] = [];
  let installed: Promise<void> | undefined;
  let temporal = '';
  const versionOf = async ({ peer }: Contender): Promise<string> => {
    if (!peer) return `nats-server ${(await findNatsServer({ env: process.env, onProgress: console.error })).version}`;
    await (installed ??= installPeers(signal));
    if (peer.module !== 'temporal') return installedVersion(peer.package);
    temporal = await findTemporal(signal);
    return `${await installedVersion(peer.package)}, ${await output(temporal, ['--version'], signal)}`;
  };
  for (const contender of contenders) {
    const found = await versionOf(contender).then(
      (version) => ({ version }),
      (error: unknown) => ({ failure: `it could not be installed: ${messageOf(error)}` }),
    );
    entries.push({ contender, rounds: [], ...found });
  }
  return [entries, temporal];
}

async function takeTurn(node: string, turn: Turn, signal: AbortSignal): Promise<LoopFigures> {
  await mkdir(turn.folder, { mode: 0o711 });
  const limitMs = START_MS + 10_000 * turn.seconds;
  const overdue = AbortSignal.timeout(limitMs);
  try {
    const command = [node, fileURLToPath(new URL('turn.js', import.meta.url)), JSON.stringify(turn)];
    if (!(await runIsolated(command, AbortSignal.any([signal, overdue])))) throw new Error('its client crashed');
    const result = JSON.parse(await readFile(turn.resultFile, 'utf8')) as TurnResult;
    if ('failure' in result) throw new Error(result.failure);
    return result.figures;
  } catch (cause) {
    throw overdue.aborted ? new Error(`it had not ended after ${limitMs / 1_000} s`, { cause }) : cause;
  } finally {
    await rm(turn.folder, { recursive: true, force: true, maxRetries: 5 });
    // The next system should not pay for writing out what this one left.
    await output('sync', ['--file-system', join(turn.folder, '..')], signal);
  }
}

export async function testPeers(bench: Bench): Promise<Outcome> {
  const { concurrency, steps, seconds = DEFAULT_SECONDS, rounds = DEFAULT_ROUNDS, only, profileDir, signal } = bench;
  if (!(await runIsolated(['true'], signal).catch(() => false)))
    throw new Error('--peers needs Linux with unshare and iproute2, and root or user namespaces');
  const node =
    bench.node ??
    (await findNode(signal).catch((error: unknown) => {
      console.error(`warning: Restate needs a newer Node than this one, and ${messageOf(error)}`);
      return process.execPath;
    }));
  const nodeVersion = await output(node, ['--version'], signal);
  const chosen = CONTENDERS.filter(({ name }) => only?.includes(name) ?? true);
  const [entries, temporal] = await prepare(chosen, signal);
  const fsyncMs = rounded(bareFsyncMs(join(bench.folder, 'probe')));

  const folder = join(bench.folder, 'turn');
  const shared = { concurrency, steps, seconds, folder, profileDir, temporal, resultFile: join(folder, 'result.json') };
  for (let round = 1; round <= rounds; round++) {
    // Each round has the order of the last reversed, so that a drift in the machine's speed favours nobody.
    for (const entry of round % 2 ? entries : entries.toReversed()) {
      if (entry.failure) continue;
      const { contender } = entry;
      const said = await takeTurn(node, { ...shared, contender }, signal).then(
        (figures) => {
          entry.rounds.push(figures);
          return `${figures.stepsPerSecond} steps/s, ${figures.singleRunMs} ms alone`;
        },
        (error: unknown) => (entry.failure = messageOf(error)),
      );
      signal.throwIfAborted();
      console.error(`Round ${round} of ${rounds}, ${contender.name}: ${said}`);
    }
  }
  return comparison(entries, { node: nodeVersion, concurrency, steps, seconds, rounds, bareFsyncMs: fsyncMs });
}
