import type { EntityManager } from 'typeorm';
import { StoredRecord } from '#lib/contracts/generated/premise/v1/memory_events.js';
import type { Held } from '#lib/memory/shelf.js';
import { T } from '../views/tables.js';

/** A version of a record, with what only readers need. */
export interface Found extends Held {
  readonly learnedAtMs: number;
  readonly endedAtMs: number;
  readonly supersededBy: string;
}

/** The columns that `foundOf` reads, from a table named `r`. */
export const RECORD_COLUMNS = `r.number, r.id, r.version, r.status, r.class, r.origin, r.subject, r.series, r.sensitivity,
  r.confidence, r.surprise, r.cites, r.place, r.archived, r.superseded_by, r.policy_version, r.time_ms, r.learned_at_ms,
  r.ended_at_ms, r.expires_at_ms, r.drop_at_ms, r.checked_at_ms, r.key_block, r.key_slot, r.content`;

type Plain = Pick<Held, 'id' | 'version' | 'status' | 'class' | 'origin' | 'subject' | 'series' | 'sensitivity'> &
  Pick<Held, 'confidence' | 'surprise' | 'place' | 'archived'>;

/** `pg` gives a bigint as text. */
export interface RecordRow
  extends Plain, Record<`${'time' | `${'learned' | 'ended' | 'expires' | 'drop' | 'checked'}_at`}_ms`, string> {
  number: string;
  cites: string[];
  superseded_by: string;
  policy_version: number;
  key_block: string;
  key_slot: number;
  content: Buffer | null;
}

export function foundOf(row: RecordRow): Found {
  return {
    id: row.id,
    version: row.version,
    status: row.status,
    origin: row.origin,
    subject: row.subject,
    series: row.series,
    sensitivity: row.sensitivity,
    confidence: row.confidence,
    surprise: row.surprise,
    place: row.place,
    archived: row.archived,
    class: row.class,
    number: Number(row.number),
    cites: row.cites.map(Number),
    supersededBy: row.superseded_by,
    timeMs: Number(row.time_ms),
    learnedAtMs: Number(row.learned_at_ms),
    endedAtMs: Number(row.ended_at_ms),
    expiresAtMs: Number(row.expires_at_ms),
    dropAtMs: Number(row.drop_at_ms),
    checkedAtMs: Number(row.checked_at_ms),
    policyVersion: row.policy_version,
    key: { block: row.key_block, slot: row.key_slot },
    stored: row.content ? StoredRecord.decode(row.content) : undefined,
  };
}

/** Binds a value as a parameter of the statement that is being written, and gives its placeholder. */
export type Bind = (value: unknown) => string;

/** Reads one scope at one instant. In each statement, $1 is the scope. */
export class ScopeReader {
  constructor(
    readonly manager: EntityManager,
    readonly scope: string,
    /** How many records have content, and how many terms they have together. */
    readonly corpus: { readonly documents: number; readonly length: number },
    readonly nowMs: number,
  ) {}

  query<Row>(write: (bind: Bind) => string): Promise<Row[]> {
    const values: unknown[] = [this.scope];
    const sql = write((value) => `$${values.push(value)}`);
    return this.manager.query<Row[]>(sql, values);
  }

  /** `rest` is what follows the scope's own condition. */
  async records(rest: (bind: Bind) => string): Promise<Found[]> {
    return (
      await this.query<RecordRow>(
        (bind) => `SELECT ${RECORD_COLUMNS} FROM ${T.records} r WHERE r.scope = $1 AND ${rest(bind)}`,
      )
    ).map(foundOf);
  }

  async numbers(rest: (bind: Bind) => string): Promise<number[]> {
    const rows = await this.query<{ number: string }>(
      (bind) => `SELECT r.number FROM ${T.records} r WHERE r.scope = $1 AND ${rest(bind)}`,
    );
    return rows.map(({ number }) => Number(number));
  }

  byNumbers(numbers: Iterable<number>): Promise<Found[]> {
    const all = [...numbers];
    return all.length === 0 ? Promise.resolve([]) : this.records((bind) => `r.number = ANY(${bind(all)}::bigint[])`);
  }
}
