import { utf8 } from '#lib/contracts/text.js';
import { within } from '#lib/platform/clock.js';
import { messageOf } from '#lib/platform/errors.js';
import { Signal } from '#lib/platform/signal.js';
import type { Model } from './decider.js';
import type { Environment } from './environment.js';
import { FORMAT_LEVEL } from './format.js';
import { token } from './names.js';
import type { Registers } from './ports.js';

const NOBODY = new Uint8Array();
const RENEWALS_PER_TTL = 5;

export interface LeaseEvents {
  gained(partition: number): void;
  /** The lease ran out, or another replica has it. */
  lost(partition: number): void;
  /** The lease is let go once this resolves. */
  handOver(partition: number): Promise<void>;
  /** The highest format level that every live replica reads. */
  agreed(formatLevel: number): void;
  /** Tells the other replicas to look again now. */
  announce(): void;
}

/**
 * Shares partitions evenly among the live replicas, through registers that expire. A lease only says who should
 * try: the append is the fence, so a wrong lease costs time and never data.
 */
export class Leases {
  private readonly held = new Map<number, { revision: number; cancelExpiry: () => void }>();
  private readonly changed = new Signal();
  private readonly name: string;
  private stale = false;
  private leaving = false;
  private running: Promise<void> | undefined;
  /** Whether the last round went through. */
  healthy = false;

  constructor(
    private readonly env: Environment<Model>,
    private readonly registers: Registers,
    replica: string,
    private readonly events: LeaseEvents,
  ) {
    this.name = token(replica);
  }

  start(): void {
    this.running = this.run();
  }

  holds(partition: number): boolean {
    return this.held.has(partition);
  }

  /** Looks again without waiting for the next round. */
  poke(): void {
    this.stale = true;
    this.changed.fire();
  }

  /** Hands every partition over, so that others need not wait for the leases to run out. */
  async leave(): Promise<void> {
    const { clock, tuning } = this.env;
    this.leaving = true;
    this.poke();
    const resign = async (): Promise<void> => {
      await this.running;
      await this.registers.put(this.memberKey(this.name), NOBODY);
      await Promise.all([...this.held.keys()].map((partition) => this.release(partition)));
      this.events.announce();
    };
    // If NATS is away, the leases run out by themselves.
    await within(
      clock,
      tuning.patienceMs,
      resign().catch(() => undefined),
      () => undefined,
    );
    for (const partition of [...this.held.keys()]) this.lose(partition);
  }

  private async run(): Promise<void> {
    const { clock, logger, tuning } = this.env;
    while (!this.leaving) {
      this.stale = false;
      try {
        await this.round();
        if (!this.healthy) this.events.announce();
        this.healthy = true;
      } catch (error) {
        if (this.healthy) logger.warn({ cause: messageOf(error) }, 'cannot renew leases');
        this.healthy = false;
      }
      if (!this.stale) await within(clock, tuning.leaseTtlMs / RENEWALS_PER_TTL, this.changed.next(), () => undefined);
      // A wait that ran out would otherwise stay on the signal, one for each round.
      this.changed.fire();
    }
  }

  private async round(): Promise<void> {
    await this.registers.put(this.memberKey(this.name), Buffer.from(String(FORMAT_LEVEL)));
    const members = await this.members();
    this.events.agreed(Math.min(FORMAT_LEVEL, ...members.map(({ formatLevel }) => formatLevel)));
    const turns = Array.from({ length: this.env.partitions }, (_, partition) => {
      const mine = members[partition % members.length]?.key === this.memberKey(this.name);
      return mine ? this.keep(partition) : this.release(partition);
    });
    // All of them end before the next round begins, even if one fails.
    await Promise.allSettled(turns);
    await Promise.all(turns);
  }

  private async members(): Promise<{ key: string; formatLevel: number }[]> {
    const keys = (await this.registers.keys(this.memberKey(''))).sort();
    const entries = await Promise.all(keys.map(async (key) => ({ key, entry: await this.registers.get(key) })));
    return entries.flatMap(({ key, entry }) => (entry?.value.length ? [{ key, formatLevel: +utf8(entry.value) }] : []));
  }

  /** Takes the lease if it is free, or renews it. */
  private async keep(partition: number): Promise<void> {
    const key = this.leaseKey(partition);
    const write = (revision: number): Promise<number | undefined> =>
      this.registers.put(key, Buffer.from(this.name), revision);
    const held = this.held.get(partition);
    let revision = held && (await write(held.revision));
    if (revision === undefined) {
      // It may still be ours: from before a restart, or by a renewal whose answer was lost.
      const current = await this.registers.get(key);
      const free = !current?.value.length || utf8(current.value) === this.name;
      revision = free ? await write(current?.revision ?? 0) : undefined;
    }
    if (revision === undefined) return this.lose(partition);
    // Taken just as this replica began to leave: the next owner must not have to wait for it to run out.
    if (this.leaving && !this.held.has(partition)) return void (await this.registers.put(key, NOBODY, revision));

    const before = this.held.get(partition);
    before?.cancelExpiry();
    this.held.set(partition, { revision, cancelExpiry: this.expire(partition) });
    if (!before) this.events.gained(partition);
  }

  /**
   * Gives the lease up after as many turns to renew it as it lasts. A stall of this process uses one turn, however long
   * it is, so a large command is not lost unless another replica has taken over meanwhile. The result cancels that.
   */
  private expire(partition: number): () => void {
    const { clock, tuning } = this.env;
    let cancel: () => void;
    const wait = (turns: number): void => {
      const next = (): void => (turns > 1 ? wait(turns - 1) : this.lose(partition));
      cancel = clock.after(tuning.leaseTtlMs / RENEWALS_PER_TTL, next);
    };
    wait(RENEWALS_PER_TTL);
    return () => cancel();
  }

  private async release(partition: number): Promise<void> {
    const held = this.held.get(partition);
    if (!held) return;
    held.cancelExpiry();
    this.held.delete(partition);
    await this.events.handOver(partition);
    await this.registers.put(this.leaseKey(partition), NOBODY, held.revision);
    this.events.announce();
  }

  private lose(partition: number): void {
    this.held.get(partition)?.cancelExpiry();
    if (this.held.delete(partition)) this.events.lost(partition);
  }

  private memberKey(name: string): string {
    return `${this.env.service}.member.${name}`;
  }

  private leaseKey(partition: number): string {
    return `${this.env.service}.partition.${partition}`;
  }
}
