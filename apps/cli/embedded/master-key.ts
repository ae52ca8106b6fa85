import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PremiseError } from '#lib/platform/errors.js';
import { natsStoreDir } from './embedded-nats.js';
import { readFileIfExists, writePrivateFile } from './private-file.js';

const keyBytes = 32;

/** The master key in base64: PREMISE_MASTER_KEY, or else the data folder's, which is made on first use. */
export async function loadMasterKey(dataDir: string, env: NodeJS.ProcessEnv): Promise<string> {
  if (env.PREMISE_MASTER_KEY) {
    if (isMasterKey(env.PREMISE_MASTER_KEY)) return env.PREMISE_MASTER_KEY;
    throw new PremiseError('config_invalid', `PREMISE_MASTER_KEY must be ${keyBytes} bytes in base64.`);
  }
  const path = masterKeyPath(dataDir);
  const stored = (await readFileIfExists(path))?.trim();
  if (stored !== undefined && isMasterKey(stored)) return stored;

  // A new key would leave the log's content unreadable, so that is the user's decision.
  if (stored !== undefined || (!env.PREMISE_NATS_URL && existsSync(natsStoreDir(dataDir)))) {
    throw new PremiseError(
      'setup_failed',
      `${path} is ${stored === undefined ? 'missing' : 'damaged'}, and the log cannot be read without its key. ` +
        `Restore the file, set PREMISE_MASTER_KEY, or delete ${dataDir} to start afresh.`,
    );
  }
  const key = randomBytes(keyBytes).toString('base64');
  await writePrivateFile(path, `${key}\n`);
  return key;
}

export function masterKeyPath(dataDir: string): string {
  return join(dataDir, 'master.key');
}

export function isMasterKey(text: string): boolean {
  return Buffer.from(text, 'base64').length === keyBytes;
}
