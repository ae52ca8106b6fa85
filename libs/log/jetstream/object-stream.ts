import { headers } from 'nats';
import type { ObjectStore, Uploader } from '../ports.js';
import type { Nats } from './connection.js';

const CHUNK_BYTES = 512 * 1024;
/** As `SERVICE.GENERATION.PARTITION.EPOCH.SEQUENCE`. */
const UPLOADER = 'Premise-Uploader';

/**
 * Objects as numbered chunks in a stream. The message that names an object holds its size and checksum, so there is
 * no metadata to keep in step, and every request has a time-out, which the client's own object store lacks.
 */
export class ObjectStream implements ObjectStore {
  private readonly stream: string;

  constructor(
    private readonly nats: Nats,
    private readonly name: string,
    private readonly ttlMs: number = 0,
  ) {
    this.stream = `PREMISE_${name.toUpperCase()}`;
  }

  async ensure(): Promise<this> {
    await this.nats.ensureStream({ name: this.stream, subjects: [`premise.${this.name}.>`] }, this.ttlMs);
    return this;
  }

  async exists(): Promise<boolean> {
    return (await this.nats.findStream(this.stream)) !== undefined;
  }

  async put(name: string, bytes: Uint8Array, uploader?: Uploader): Promise<void> {
    const options = { headers: headers() };
    if (uploader) options.headers.set(UPLOADER, formatUploader(uploader));
    await Promise.all(
      this.chunks(name, bytes.length).map((subject, index) =>
        this.nats.ask(() =>
          this.nats.js.publish(
            subject,
            bytes.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES),
            uploader && options,
          ),
        ),
      ),
    );
  }

  /** Leaves out a missing chunk, which the caller's checksum then catches. */
  async get(name: string, sizeBytes: number): Promise<Uint8Array> {
    const parts: Uint8Array[] = [];
    for (const subject of this.chunks(name, sizeBytes)) {
      const chunk = await this.nats.fetch(this.stream, { last_by_subj: subject });
      if (chunk) parts.push(chunk.value);
    }
    return Buffer.concat(parts);
  }

  /** The chunks after a revision that are still kept, in order, each by its object's name. */
  async *after(revision: number): AsyncGenerator<{ name: string; revision: number; uploader: Uploader | undefined }> {
    const prefix = `premise.${this.name}.`;
    for (let seq = revision + 1; ;) {
      const chunk = await this.nats.fetchWithSubject(this.stream, { seq, next_by_subj: `${prefix}>` });
      if (!chunk) return;
      const name = chunk.subject.slice(prefix.length, chunk.subject.lastIndexOf('.'));
      yield { name, revision: chunk.revision, uploader: parseUploader(chunk.header(UPLOADER)) };
      seq = chunk.revision + 1;
    }
  }

  /** Removes the stream with all that it holds. */
  delete(): Promise<void> {
    return this.nats.deleteStream(this.stream);
  }

  async remove(name: string): Promise<void> {
    await this.nats.ask(() => this.nats.jsm.streams.purge(this.stream, { filter: `premise.${this.name}.${name}.*` }));
  }

  private chunks(name: string, sizeBytes: number): string[] {
    return Array.from(
      { length: Math.ceil(sizeBytes / CHUNK_BYTES) },
      (_, index) => `premise.${this.name}.${name}.${index}`,
    );
  }
}

function formatUploader({ service, generation, partition, epoch, sequence }: Uploader): string {
  return [service, generation, partition, epoch, sequence].join('.');
}

function parseUploader(text: string): Uploader | undefined {
  const [, service, generation, partition, epoch, sequence] = /^(\w+)\.(\w+)\.(\d+)\.(\d+)\.(\d+)$/.exec(text) ?? [];
  if (!service || !generation) return undefined;
  return { service, generation, partition: Number(partition), epoch: Number(epoch), sequence: Number(sequence) };
}
