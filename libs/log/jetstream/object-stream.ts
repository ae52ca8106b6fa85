import type { ObjectStore } from '../ports.js';
import type { Nats } from './connection.js';

const CHUNK_BYTES = 512 * 1024;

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

  async put(name: string, bytes: Uint8Array): Promise<void> {
    await Promise.all(
      this.chunks(name, bytes.length).map((subject, index) =>
        this.nats.ask(() =>
          this.nats.js.publish(subject, bytes.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES)),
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
