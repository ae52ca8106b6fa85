import { DiscardPolicy } from 'nats';
import type { KeyStore, Revision } from '../ports.js';
import type { Nats } from './connection.js';
import { refusedWith } from './jetstream-errors.js';

export interface BucketOptions {
  /** How long a value outlives its last write. Default: for good. */
  readonly ttlMs?: number;
  /** Old values stay until `eraseBefore`, since a value that the server drops by itself is left on disk. */
  readonly erasable?: boolean;
}

/**
 * A KV bucket, which the `nats` command can read. It goes to the bucket's stream directly, because the client's
 * own KV reads from any replica and lists keys through a consumer.
 */
export class Bucket implements KeyStore {
  private readonly stream: string;
  private readonly prefix: string;

  constructor(
    private readonly nats: Nats,
    name: string,
    private readonly options: BucketOptions = {},
  ) {
    this.stream = `KV_${name}`;
    this.prefix = `$KV.${name}.`;
  }

  async ensure(): Promise<this> {
    const config = {
      name: this.stream,
      subjects: [`${this.prefix}>`],
      max_msgs_per_subject: this.options.erasable ? -1 : 1,
      discard: DiscardPolicy.New,
    };
    await this.nats.ensureStream(config, this.options.ttlMs);
    return this;
  }

  async exists(): Promise<boolean> {
    return (await this.nats.findStream(this.stream)) !== undefined;
  }

  get(key: string): Promise<Revision<Uint8Array> | undefined> {
    return this.nats.fetch(this.stream, { last_by_subj: this.prefix + key });
  }

  async put(key: string, value: Uint8Array, expectedRevision?: number): Promise<number | undefined> {
    const expect = { lastSubjectSequence: expectedRevision };
    try {
      return (await this.nats.ask(() => this.nats.js.publish(this.prefix + key, value, { expect }))).seq;
    } catch (error) {
      if (refusedWith(error, 'wrongSequence')) return undefined;
      throw error;
    }
  }

  /** `prefix` is empty or ends in a dot. */
  async keys(prefix: string): Promise<string[]> {
    const found = await this.nats.findStream(this.stream, `${this.prefix}${prefix}>`);
    return Object.keys(found?.state.subjects ?? {}).map((subject) => subject.slice(this.prefix.length));
  }

  /** The writes after a revision that are still kept, in order. */
  async *after(revision: number): AsyncGenerator<Revision<Uint8Array> & { key: string }> {
    if (!(await this.exists())) return;
    for (let seq = revision + 1; ;) {
      const found = await this.nats.fetchWithSubject(this.stream, { seq, next_by_subj: `${this.prefix}>` });
      if (!found) return;
      yield { key: found.subject.slice(this.prefix.length), value: found.value, revision: found.revision };
      seq = found.revision + 1;
    }
  }

  /** Removes the bucket with all that it holds. */
  delete(): Promise<void> {
    return this.nats.deleteStream(this.stream);
  }

  /** Changes with every write. */
  async version(): Promise<string> {
    const found = await this.nats.findStream(this.stream);
    return found ? `${found.created}/${found.state.last_seq}` : '';
  }

  async eraseBefore(key: string, revision: number): Promise<void> {
    let refused: { revision: number; error: unknown } | undefined;
    for (;;) {
      const oldest = await this.nats.fetch(this.stream, { seq: 1, next_by_subj: this.prefix + key });
      if (!oldest || oldest.revision >= revision) return;
      if (oldest.revision === refused?.revision) throw refused.error;
      try {
        await this.nats.ask(() => this.nats.jsm.streams.deleteMessage(this.stream, oldest.revision, true));
      } catch (error) {
        // Another process may have erased it first, which the next look tells.
        if (!refusedWith(error, 'notDeleted')) throw error;
        refused = { revision: oldest.revision, error };
      }
    }
  }
}
