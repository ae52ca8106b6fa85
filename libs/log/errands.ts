import { addressKey, type Address, type Model, type Reading } from './decider.js';
import { backoffMs, sleep, type Clock } from '#lib/platform/clock.js';
import { hasCode, messageOf, PremiseError } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import type { Aggregates } from './kinds.js';

const ERRANDS_AT_ONCE = 64;
const FIRST_BACKOFF_MS = 50;
const LAST_BACKOFF_MS = 2_000;

/** Something that an aggregate owes the world outside it. */
export interface Errand {
  /** Unique within its aggregate. */
  readonly id: string;
  /** Must be safe to repeat. It ends by executing the command after which it is no longer owed. */
  run(): Promise<unknown>;
}

export interface ErrandsOptions<M extends Model> {
  readonly partition: Pick<Aggregates<M>, 'read' | 'stopped'>;
  readonly clock: Clock;
  readonly logger: Logger;
  /** Each errand must copy what it takes from the state. An aggregate that owes any must be `busy`. */
  owed(address: Address, state: M['state'], reading: Reading): Iterable<Errand>;
  /** How many run at once, in the whole partition. */
  readonly concurrency?: number;
}

interface Task {
  readonly account: Account;
  errand: Errand;
  tries: number;
  /** A `due` one is queued if the next look finds it still owed. */
  phase: 'due' | 'queued' | 'running' | 'resting';
  cancelRest?: () => void;
}

/** What one aggregate owes. */
interface Account {
  readonly address: Address;
  readonly tasks: Map<string, Task>;
  looking: boolean;
  changed: boolean;
}

/**
 * Runs what committed states owe, for one term. An errand never runs beside itself. For as long as it is owed it is
 * run again, with backoff, whether it threw or not.
 */
export class Errands<M extends Model> {
  private readonly accounts = new Map<string, Account>();
  private readonly queue = new Set<Task>();
  private running = 0;

  constructor(private readonly options: ErrandsOptions<M>) {
    options.partition.stopped.addEventListener('abort', () => {
      this.queue.clear();
      for (const { tasks } of this.accounts.values()) for (const task of tasks.values()) task.cancelRest?.();
    });
  }

  /** Call it from `loaded` and `committed`, whenever the state may owe something. */
  review(address: Address): void {
    const key = addressKey(address);
    const account = this.accounts.get(key) ?? { address, tasks: new Map(), looking: false, changed: false };
    this.accounts.set(key, account);
    account.changed = true;
    if (!account.looking) void this.look(account);
  }

  private async look(account: Account): Promise<void> {
    const { partition, clock } = this.options;
    const { address } = account;
    account.looking = true;
    for (let failures = 0; account.changed && !partition.stopped.aborted;) {
      account.changed = false;
      try {
        const owed = await partition.read(address, (state, reading) => [...this.options.owed(address, state, reading)]);
        if (!partition.stopped.aborted) this.reconcile(account, owed);
      } catch (error) {
        // It has expired meanwhile, and owes nothing.
        if (hasCode(error, 'content_erased')) {
          this.reconcile(account, []);
          continue;
        }
        this.report(address, error);
        account.changed = true;
        await sleep(clock, this.backoffMs(++failures), partition.stopped);
      }
    }
    account.looking = false;
    if (account.tasks.size === 0) this.accounts.delete(addressKey(address));
  }

  private reconcile(account: Account, owed: readonly Errand[]): void {
    const ids = new Set(owed.map(({ id }) => id));
    for (const [id, task] of account.tasks) {
      if (ids.has(id) || task.phase === 'running') continue;
      task.cancelRest?.();
      this.queue.delete(task);
      account.tasks.delete(id);
    }
    for (const errand of owed) {
      const task = account.tasks.get(errand.id) ?? { account, errand, tries: 0, phase: 'due' };
      account.tasks.set(errand.id, task);
      task.errand = errand;
      if (task.phase !== 'due') continue;
      task.phase = 'queued';
      this.queue.add(task);
    }
    this.runQueued();
  }

  private runQueued(): void {
    for (const task of this.queue) {
      if (this.running >= (this.options.concurrency ?? ERRANDS_AT_ONCE)) return;
      this.queue.delete(task);
      void this.run(task);
    }
  }

  private async run(task: Task): Promise<void> {
    const { address } = task.account;
    task.phase = 'running';
    this.running++;
    try {
      await task.errand.run();
    } catch (error) {
      this.report(address, error);
    }
    this.running--;
    if (this.options.partition.stopped.aborted) return;
    task.phase = 'resting';
    task.cancelRest = this.options.clock.after(this.backoffMs(++task.tries), () => {
      task.phase = 'due';
      this.review(address);
    });
    this.review(address);
    this.runQueued();
  }

  private backoffMs(tries: number): number {
    return backoffMs(this.options.clock, tries, FIRST_BACKOFF_MS, LAST_BACKOFF_MS);
  }

  private report({ id }: Address, error: unknown): void {
    if (!PremiseError.from(error).retryable)
      this.options.logger.error({ id, cause: messageOf(error) }, 'an errand failed');
  }
}
