import { join } from 'node:path';
import type { ApiKey } from '#lib/contracts/generated/premise/v1/access_service.js';
import { makeFolder, namesIn, writeDurably } from '#lib/log/files/durable-file.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';

const FILE_NAME = /^([\da-f]{16})-(\d{1,15})$/;

/**
 * The API keys that have been revoked, kept apart from NATS so that a restore can revoke them again. Each is an empty
 * file named by the key's id and the time. Ids are random, so installations may share the folder.
 */
export class RevocationList {
  readonly folder: string;

  constructor(dir: string) {
    this.folder = join(dir, 'revoked-keys');
  }

  /** An empty list is told from one that was never kept by being there. */
  async ensure(): Promise<this> {
    await makeFolder(this.folder).catch((cause: unknown) => {
      throw new PremiseError('config_invalid', `cannot use PREMISE_ERASURES_DIR: ${messageOf(cause)}`, { cause });
    });
    return this;
  }

  async add({ id, revokedAtMs }: Pick<ApiKey, 'id' | 'revokedAtMs'>): Promise<void> {
    await writeDurably(join(this.folder, `${id}-${revokedAtMs}`), '').catch((cause: unknown) => {
      const problem = `cannot list the revocation in PREMISE_ERASURES_DIR, so a restore would undo it`;
      throw new PremiseError('setup_failed', `${problem}: ${messageOf(cause)}; mend that, and revoke it again`, {
        cause,
      });
    });
  }

  /** When each id was revoked. Undefined if there is no list here. */
  async read(): Promise<Map<string, number> | undefined> {
    const names = await namesIn(this.folder);
    const entries = names?.flatMap((name) => {
      const [, id, atMs] = FILE_NAME.exec(name) ?? [];
      return id ? [[id, Number(atMs)] as const] : [];
    });
    return entries && new Map(entries);
  }
}
