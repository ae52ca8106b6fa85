import { IsOptional } from 'class-validator';
import { ApiKeys } from '#app/gateway/access/api-keys.js';
import { RestoreHolds } from '#app/manager/restore-holds.js';
import type { Erasure } from '#app/memory/erasure-list.js';
import { LaterErasures, repeatErasure } from '#app/memory/later-erasures.js';
import { connectBuses } from '#lib/chain/services.js';
import { decodeText } from '#lib/contracts/decode-text.js';
import type { Cut } from '#lib/contracts/generated/premise/v1/backup.js';
import { readBackup } from '#lib/log/backup/backup-file.js';
import { checkPartitions, load } from '#lib/log/backup/load.js';
import { survey } from '#lib/log/backup/survey.js';
import { beginLoading, checkEmpty, finishLoading } from '#lib/log/backup/target.js';
import type { Nats } from '#lib/log/jetstream/connection.js';
import { newGeneration } from '#lib/log/jetstream/store.js';
import { KeyRing } from '#lib/log/key-ring.js';
import { PartitionsSetting } from '#lib/log/log-config.js';
import { systemClock } from '#lib/platform/clock.js';
import { loadConfig, type Env } from '#lib/platform/config.js';
import { PremiseError } from '#lib/platform/errors.js';
import { createLogger } from '#lib/platform/logger.js';
import { Teardown } from '#lib/platform/service.js';
import { erasuresDirIn } from '../embedded/data-folder.js';
import { isMasterKey, masterKeyPath } from '../embedded/master-key.js';
import { readFileIfExists, writePrivateFile } from '../embedded/private-file.js';
import { readInputFile } from '../input-files.js';
import { dataDirOf, type CommonOptions } from '../options.js';
import { printResult } from '../run-output.js';
import { counted, note } from '../terminal.js';
import { readKeptApart } from './kept-apart.js';
import { connect, startFolder, until, withStores, type Session } from './stores.js';

const ERASURES_AT_ONCE = 16;

/** The services refuse a store with another number than they are set to. */
class PartitionsConfig {
  @IsOptional()
  @PartitionsSetting
  partitions: number | undefined;
}

interface RestoreOptions extends CommonOptions {
  /** False does without. */
  erasures?: string | false;
  masterKey?: string;
  partitions?: number;
}

interface Restored {
  readonly generation: string;
  readonly time: string;
  readonly events: number;
  readonly erasures: number;
  /** Those of erased subjects whose effects were not yet settled or undone. */
  readonly discardedRuns: string[];
  readonly heldRuns: number;
  readonly heldTriggers: number;
  /** Each of these is null if no list of them was kept, or given. */
  readonly revokedKeys: number | null;
  readonly lostRuns: number | null;
  readonly doubtedKeys: number | null;
}

export function restore(file: string, options: RestoreOptions): Promise<void> {
  return withStores(options, async (session) => {
    const { signal } = session;
    const dataDir = process.env.PREMISE_NATS_URL ? undefined : dataDirOf(options);
    const keyText = await masterKeyOf(options, dataDir);
    const masterKey = Buffer.from(keyText, 'base64');
    const cut = await cutOf(file);
    const partitions = options.partitions ?? loadConfig(PartitionsConfig, process.env).partitions;
    checkPartitions(cut, partitions);
    const kept = await readKeptApart(options.erasures, cut);
    const { lost } = kept;
    const [holds, later] = [new RestoreHolds(), new LaterErasures(kept.erasures)];
    const found = await survey(until(signal, readBackup(file)), {
      masterKey,
      see(service, stored) {
        for (const each of service === 'manager' ? [holds, lost] : service === 'memory' ? [later] : [])
          each.see(stored);
      },
    });

    const env = await targetSettings(session, dataDir, keyText);
    const { nats, config } = await connect(session, env);
    const target = { nats, postgresUrl: env.PREMISE_POSTGRES_URL, archiveDir: config.archiveDir };
    await checkEmpty(target);

    if (env.PREMISE_ERASURES_DIR) await kept.copyTo(env.PREMISE_ERASURES_DIR);
    const generation = newGeneration();
    await beginLoading(target, generation);
    if (dataDir && options.masterKey) await writePrivateFile(masterKeyPath(dataDir), `${keyText}\n`);
    await load(target, until(signal, readBackup(file)), found, {
      ...{ generation, masterKey, partitions, archiveAfterMs: config.archiveAfterMs },
      async *additions({ service, keys }) {
        if (service !== 'manager') return;
        yield* holds.commits(Date.now());
        yield* lost.commits(Date.now(), new KeyRing(keys, masterKey, systemClock));
      },
    });
    const revokedKeys = kept.revocations ? await new ApiKeys(nats).revokeAgain(kept.revocations) : null;
    const erasures = later.all;
    const discardedRuns = erasures.length > 0 ? await repeatAll(erasures, { nats, env, generation, signal }) : [];
    await finishLoading(target);
    const restored: Restored = {
      ...{ generation, time: new Date(cut.timeMs).toISOString(), events: found.events },
      ...{ erasures: erasures.length, discardedRuns, revokedKeys },
      ...{ heldRuns: holds.count('run'), heldTriggers: holds.count('trigger') },
      ...{
        lostRuns: kept.listsEffects ? lost.count('run') : null,
        doubtedKeys: kept.listsEffects ? lost.count('key') : null,
      },
    };
    printResult(restored, options, describe);
  });
}

function describe(restored: Restored): string {
  const { time, events, erasures, discardedRuns, heldRuns, heldTriggers, revokedKeys, lostRuns, doubtedKeys } =
    restored;
  const lines = [
    `Restored ${counted(events, 'event')} up to ${time}, and repeated ${counted(erasures, 'later erasure')}.`,
  ];
  if (discardedRuns.length > 0)
    lines.push(`Erased with an effect that was not settled or undone: run ${discardedRuns.join(', run ')}.`);
  if (heldRuns + heldTriggers > 0)
    lines.push(
      `Held ${counted(heldRuns, 'open run')} and ${counted(heldTriggers, 'trigger')}, which may have acted since. ` +
        'Start Premise, and see `premise admin stuck`.',
    );
  if (lostRuns === null)
    lines.push(
      'There is no list of effects, so a run that began after the backup will act again if it is resubmitted.',
    );
  else if (lostRuns || doubtedKeys)
    lines.push(
      `Lost ${counted(lostRuns, 'later run')} that had acted, and the outcome of ${counted(doubtedKeys ?? 0, 'effect key')}. ` +
        'A run that comes again with such an id or key will be held.',
    );
  if (revokedKeys === null)
    lines.push('There is no list of revocations, so revoke again each API key that was revoked after the backup.');
  else if (revokedKeys > 0) lines.push(`Revoked ${counted(revokedKeys, 'API key')} again.`);
  return lines.join('\n');
}

async function masterKeyOf({ masterKey: path }: RestoreOptions, dataDir: string | undefined): Promise<string> {
  const own = (): Promise<string | undefined> | undefined =>
    dataDir ? readFileIfExists(masterKeyPath(dataDir)) : undefined;
  const given = path
    ? decodeText(await readInputFile(path, 1_024)).text
    : process.env.PREMISE_MASTER_KEY || (await own());
  if (given === undefined)
    throw new PremiseError(
      'config_invalid',
      "give the old installation's master key, with --master-key FILE or PREMISE_MASTER_KEY",
    );
  if (!isMasterKey(given.trim()))
    throw new PremiseError('config_invalid', `${path ?? 'the master key'} must be 32 bytes in base64`);
  return given.trim();
}

async function cutOf(file: string): Promise<Cut> {
  for await (const { $case, value } of readBackup(file)) if ($case === 'cut') return value;
  throw new PremiseError('input_invalid', `${file} holds no log`);
}

/** What the target's services would be started with. */
async function targetSettings(session: Session, dataDir: string | undefined, masterKey: string): Promise<Env> {
  const env = { ...process.env, PREMISE_MASTER_KEY: masterKey };
  if (!dataDir) {
    if (process.env.PREMISE_POSTGRES_URL) return env;
    throw new PremiseError('config_invalid', "set PREMISE_POSTGRES_URL to the target's database");
  }
  const { natsUrl, postgresUrl } = await startFolder(session, dataDir, env);
  return {
    PREMISE_ERASURES_DIR: erasuresDirIn(dataDir),
    ...env,
    PREMISE_NATS_URL: natsUrl,
    PREMISE_POSTGRES_URL: postgresUrl,
  };
}

/** With services of its own, since no others can start until the restore has finished. */
async function repeatAll(
  erasures: readonly Erasure[],
  { nats, env: given, generation, signal }: { nats: Nats; env: Env; generation: string; signal: AbortSignal },
): Promise<string[]> {
  note(`Building the database, to repeat ${counted(erasures.length, 'erasure')}`);
  const code = await import('../services.js');
  const env = { ...given, PREMISE_EMBEDDING_MODEL: 'off', PREMISE_PARTITIONS: '', PREMISE_RUN_RETENTION: '' };
  const teardown = new Teardown();
  try {
    for (const start of [code.startMemory, code.startBelief, code.startManager]) {
      const service = await start({ env, logger: createLogger('restore', 'error'), signal, restoring: generation });
      teardown.add(() => service.stop());
    }
    const buses = connectBuses(nats, teardown);
    const discarded: string[] = [];
    for (let next = 0; next < erasures.length; next += ERASURES_AT_ONCE) {
      const some = erasures.slice(next, next + ERASURES_AT_ONCE);
      discarded.push(...(await Promise.all(some.map((erasure) => repeatErasure(buses, erasure, signal)))).flat());
    }
    return discarded;
  } finally {
    await teardown.run();
  }
}
