import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { open, stat, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { z } from 'zod';
import { makeFolder, namesIn, unlessMissing, writeDurably } from '#lib/log/files/durable-file.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';

const FILE_NAME = /^\d{4}-\d\d-\d\d-[\da-f]{16}\.log$/;
const CHECKSUM_CHARS = 8;

const entrySchema = z.strictObject({
  version: z.literal(1),
  /** Where the log ended once the grant was in it. */
  position: z.string().regex(/^\w+\.\d+\.\d+$/),
  tenant: z.string(),
  run: z.string(),
  step: z.string(),
  tool: z.string(),
  idempotencyKey: z.string(),
  /** The digest of its effect key, or empty. */
  key: z.string(),
});

/** A try of an effect that the gate has granted. It holds ids and names, and no content. */
export type ListedEffect = z.infer<typeof entrySchema>;

/**
 * One installation's granted effects, kept apart from its log so that a restore knows what it has lost. Each process
 * appends to a file of its own for each day, one effect to a line, after that line's checksum.
 */
export class EffectList {
  readonly folder: string;
  private file: { day: string; handle: FileHandle } | undefined;
  private next: { lines: string[]; written: Promise<void> } | undefined;
  private last: Promise<unknown> = Promise.resolve();

  constructor(dir: string, origin: string) {
    this.folder = join(dir, 'effects', origin);
  }

  /** An empty list is told from one that was never kept by being there. */
  async ensure(): Promise<this> {
    await makeFolder(this.folder).catch((cause: unknown) => {
      throw new PremiseError('config_invalid', `cannot use PREMISE_ERASURES_DIR: ${messageOf(cause)}`, { cause });
    });
    return this;
  }

  async exists(): Promise<boolean> {
    return (await namesIn(this.folder)) !== undefined;
  }

  /** Resolves once it is on disk. Those that come during a write share the next. */
  add(effect: ListedEffect): Promise<void> {
    if (!this.next) {
      const lines: string[] = [];
      const written = this.last.then(() => {
        this.next = undefined;
        return this.append(lines.join(''));
      });
      this.next = { lines, written };
      this.last = written.catch(() => undefined);
    }
    const json = JSON.stringify(effect);
    this.next.lines.push(`${checksumOf(json)} ${json}\n`);
    return this.next.written;
  }

  /** A line without its end was cut short by a crash, so its grant never reached a worker. */
  async *read(): AsyncGenerator<ListedEffect> {
    for (const name of await this.fileNames()) {
      const path = join(this.folder, name);
      let [rest, number] = ['', 0];
      for await (const chunk of createReadStream(path, 'utf8') as AsyncIterable<string>) {
        const lines = (rest + chunk).split('\n');
        rest = lines.pop() ?? '';
        for (const line of lines) yield parse(line.trim(), `line ${++number} of ${path}`);
      }
    }
  }

  /** Gives another folder all that it lacks of this one. A file only grows, so the longer copy is the later. */
  async copyTo(other: EffectList): Promise<void> {
    for (const name of await this.fileNames()) {
      const [from, to] = [join(this.folder, name), join(other.folder, name)];
      const [source, copy] = [await stat(from), await stat(to).catch(unlessMissing)];
      if (source.size > (copy?.size ?? 0)) await writeDurably(to, createReadStream(from));
    }
  }

  async close(): Promise<void> {
    await this.last;
    await this.closeFile();
  }

  private async fileNames(): Promise<string[]> {
    return ((await namesIn(this.folder)) ?? []).filter((name) => FILE_NAME.test(name)).sort();
  }

  private async append(text: string): Promise<void> {
    try {
      const day = new Date().toISOString().slice(0, 10);
      if (this.file?.day !== day) {
        await this.closeFile();
        const path = join(this.folder, `${day}-${randomBytes(8).toString('hex')}.log`);
        await writeDurably(path, '');
        this.file = { day, handle: await open(path, 'a') };
      }
      await this.file.handle.appendFile(text);
      await this.file.handle.datasync();
    } catch (cause) {
      // Half a line may be there, so nothing more goes into that file.
      await this.closeFile();
      throw new PremiseError('unavailable', `cannot list the effect in PREMISE_ERASURES_DIR: ${messageOf(cause)}`, {
        cause,
      });
    }
  }

  private async closeFile(): Promise<void> {
    const { file } = this;
    this.file = undefined;
    await file?.handle.close().catch(() => undefined);
  }
}

function checksumOf(json: string): string {
  return crc32(json).toString(16).padStart(CHECKSUM_CHARS, '0');
}

function parse(line: string, place: string): ListedEffect {
  const json = line.slice(CHECKSUM_CHARS + 1);
  const entry = json && line.startsWith(`${checksumOf(json)} `) && entrySchema.safeParse(JSON.parse(json)).data;
  if (entry) return entry;
  throw new PremiseError('input_invalid', `${place} is damaged, or of a later release; put a copy of the file back`);
}
