import { systemClock, within } from '#lib/platform/clock.js';
import type { Address } from '../decider.js';
import type { AsOf } from '../ports.js';
import type { Database } from './database.js';

const PROBES_AT_ONCE = 256;
/** A statement that takes longer holds up no later one. */
const HOLD_UP_MS = 10;

type Found = AsOf & { readonly found: boolean };

interface Probe {
  readonly partition: number;
  readonly address: Address;
  resolve(found: Found): void;
  reject(error: unknown): void;
}

/** Asks whether the index has an aggregate, as every new one must. Those that come during a statement share the next. */
export class Probes {
  private readonly waiting: Probe[] = [];
  private asking = false;

  constructor(private readonly database: Database) {}

  find(partition: number, address: Address): Promise<Found> {
    if (!this.asking) systemClock.soon(() => void this.askAll());
    this.asking = true;
    return new Promise((resolve, reject) => this.waiting.push({ partition, address, resolve, reject }));
  }

  private async askAll(): Promise<void> {
    while (this.waiting.length > 0) {
      const probes = this.waiting.splice(0, PROBES_AT_ONCE);
      const asked = this.ask(probes).catch((error: unknown) => {
        for (const probe of probes) probe.reject(error);
      });
      await within(systemClock, HOLD_UP_MS, asked, () => undefined);
    }
    this.asking = false;
  }

  private async ask(probes: readonly Probe[]): Promise<void> {
    const { schema, followed } = this.database;
    const rows = await this.database.use((manager) =>
      manager.query<{ checkpoint: number | null; found: boolean | null }[]>(
        `SELECT (SELECT sequence::float8 FROM ${schema}.checkpoints WHERE partition = p AND generation = $1) AS checkpoint,
           (SELECT true FROM ${schema}.aggregates WHERE tenant = t AND aggregate_id = i) AS found
         FROM unnest($2::int[], $3::text[], $4::text[]) WITH ORDINALITY AS given (p, t, i, n) ORDER BY n`,
        [
          followed.generation,
          probes.map(({ partition }) => partition),
          probes.map(({ address }) => address.tenant),
          probes.map(({ address }) => address.id),
        ],
      ),
    );
    for (const [index, probe] of probes.entries()) {
      const { checkpoint = null, found = null } = rows[index] ?? {};
      if (checkpoint === null) probe.reject(this.database.mismatch());
      else probe.resolve({ checkpoint, found: found === true });
    }
  }
}
