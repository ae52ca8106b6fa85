import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { canonicalJson } from '#lib/contracts/json.js';
import { makeFolder, namesIn, writeDurably } from '#lib/log/files/durable-file.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';

const common = { version: z.literal(1), tenant: z.string() };
/** Each as `BLOCK.SLOT`. A key is used once, so it names the very version that was forgotten. */
const keys = z.array(z.string());

const entrySchema = z.discriminatedUnion('kind', [
  z.strictObject({ ...common, kind: z.literal('subject'), subject: z.string(), erasure: z.string() }),
  z.strictObject({ ...common, kind: z.literal('record'), scope: z.string(), id: z.string(), keys }),
  z.strictObject({ ...common, kind: z.literal('consent'), scope: z.string(), subject: z.string(), keys }),
]);

/** Something that was erased on request. It holds ids, and no content. */
export type Erasure = z.infer<typeof entrySchema>;

/**
 * One installation's erasures, kept apart from its log so that a restore can repeat them. Each is a file that is named
 * by its checksum and never changes, so replicas need no lock, and lists are merged by copying files.
 */
export class ErasureList {
  private readonly folder: string;

  constructor(dir: string, origin: string) {
    this.folder = join(dir, origin);
  }

  /** An empty list is told from a wrong folder by being there. */
  async ensure(): Promise<this> {
    await makeFolder(this.folder).catch((cause: unknown) => {
      throw new PremiseError('config_invalid', `cannot use PREMISE_ERASURES_DIR: ${messageOf(cause)}`, { cause });
    });
    await this.write(
      'README.txt',
      'The erasures of one Premise installation. A restore repeats them. Change nothing here.\n',
    );
    return this;
  }

  add(erasure: Erasure): Promise<void> {
    return this.write(nameOf(erasure), `${canonicalJson(erasure)}\n`);
  }

  /** Undefined if this installation has no list here. */
  async read(): Promise<Erasure[] | undefined> {
    const names = await namesIn(this.folder).catch((cause: unknown) => {
      throw new PremiseError('input_invalid', `cannot read the erasure list: ${messageOf(cause)}`, { cause });
    });
    const erasures: Erasure[] = [];
    for (const name of names?.filter((each) => /^[0-9a-f]{32}\.json$/.test(each)).sort() ?? []) {
      const path = join(this.folder, name);
      const erasure = parse(new TextDecoder().decode(await readFile(path)));
      if (!erasure || nameOf(erasure) !== name)
        throw new PremiseError('input_invalid', `${path} is damaged, or of a later release; put a copy of it back`);
      erasures.push(erasure);
    }
    return names && erasures;
  }

  private async write(name: string, text: string): Promise<void> {
    const path = join(this.folder, name);
    if (existsSync(path)) return;
    await writeDurably(path, text).catch((cause: unknown) => {
      throw new PremiseError('setup_failed', `cannot write to the erasure list: ${messageOf(cause)}`, { cause });
    });
  }
}

function nameOf(erasure: Erasure): string {
  return `${hash('sha256', canonicalJson(erasure)).slice(0, 32)}.json`;
}

function parse(text: string): Erasure | undefined {
  try {
    return entrySchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
