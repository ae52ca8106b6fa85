import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { resolve } from 'node:path';
import { checkPartitions, load } from '#lib/log/backup/load.js';
import { readHeads, readInstallation, type Part } from '#lib/log/backup/read-installation.js';
import { survey } from '#lib/log/backup/survey.js';
import { beginLoading, checkEmpty, checkStopped, finishLoading, type Target } from '#lib/log/backup/target.js';
import { newGeneration, readMark, writeMark } from '#lib/log/jetstream/store.js';
import { PremiseError } from '#lib/platform/errors.js';
import { erasuresDirIn, ownFolderIn } from '../embedded/data-folder.js';
import { loadMasterKey, masterKeyPath } from '../embedded/master-key.js';
import { writePrivateFile } from '../embedded/private-file.js';
import { dataDirOf, type CommonOptions } from '../options.js';
import { printResult } from '../run-output.js';
import { counted } from '../terminal.js';
import { connect, reachSource, startFolder, until, withStores, type Session } from './stores.js';

/** Nothing is lost, so nothing is held. That is safe only because the source can never be started again. */
export function copy(to: string, options: CommonOptions & { partitions?: number }): Promise<void> {
  return withStores(options, async (session) => {
    const { env } = process;
    const dataDir = dataDirOf(options);
    const folder = to.includes('://') ? undefined : ownFolderIn(resolve(to));
    if (env.PREMISE_NATS_URL && !env.PREMISE_MASTER_KEY)
      throw new PremiseError('config_invalid', 'set PREMISE_MASTER_KEY');
    const { nats: source, config } = await reachSource(session, dataDir);
    await checkStopped(source, 'the source');
    const keyText = await loadMasterKey(dataDir, env);
    const masterKey = Buffer.from(keyText, 'base64');
    const parts = (): AsyncIterable<Part> => until(session.signal, readInstallation(source, config.archiveDir));
    const found = await survey(parts(), { masterKey });
    checkPartitions(found.cut, options.partitions);

    const target = { ...(await reachTarget(session, folder ?? to, !!folder, keyText)), archiveDir: config.archiveDir };
    const moved = await readMark(source, 'moved');
    if (moved && moved !== (await readMark(target.nats, 'restoring')))
      throw new PremiseError('refused', `the source was already copied, to generation ${moved}; copy that instead`);
    await checkEmpty(target);

    const generation = newGeneration();
    // The copy that this one replaces was never finished, so the source is still the only one.
    await writeMark(source, 'moved', '');
    await beginLoading(target, generation);
    if (folder && !env.PREMISE_MASTER_KEY) await writePrivateFile(masterKeyPath(folder), `${keyText}\n`);
    if (folder && !env.PREMISE_NATS_URL && existsSync(erasuresDirIn(dataDir)))
      await cp(erasuresDirIn(dataDir), erasuresDirIn(folder), { recursive: true });
    await load(target, parts(), found, {
      generation,
      masterKey,
      partitions: options.partitions,
      archiveAfterMs: config.archiveAfterMs,
    });

    await writeMark(source, 'moved', generation);
    try {
      await checkStopped(source, 'the source');
      if (JSON.stringify(await readHeads(source)) !== JSON.stringify(found.cut.stores))
        throw new PremiseError('refused', 'the source changed while it was read; run the command again');
    } catch (error) {
      await writeMark(source, 'moved', '');
      throw error;
    }
    await finishLoading(target);
    const partitions = Object.fromEntries(
      (await readHeads(target.nats)).map(({ service, heads }) => [service, heads.length]),
    );
    const next = folder
      ? `Start Premise with --data ${folder}`
      : 'Start the services on the new NATS, with an empty database';
    printResult(
      { generation, events: found.events, partitions },
      options,
      ({ events }) => `Copied ${counted(events, 'event')}. The source will not start again. ${next}.`,
    );
  });
}

/** A new server's database is not known here: PREMISE_POSTGRES_URL is the source's. */
async function reachTarget(session: Session, place: string, isFolder: boolean, masterKey: string): Promise<Target> {
  const { env } = process;
  if (!isFolder) return connect(session, { ...env, PREMISE_NATS_URL: place });
  const own = { ...env, PREMISE_NATS_URL: '', PREMISE_POSTGRES_URL: '', PREMISE_MASTER_KEY: masterKey };
  const { natsUrl, postgresUrl } = await startFolder(session, place, own);
  return { postgresUrl, nats: (await connect(session, { ...env, PREMISE_NATS_URL: natsUrl })).nats };
}
