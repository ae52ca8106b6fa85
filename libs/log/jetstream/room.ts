import type { Nats } from './connection.js';
import { STORE_FULL } from './jetstream-errors.js';

const LOOK_EVERY_MS = 500;
/** Of an account's own limit, the part that new work may fill. */
const INTAKE_SHARE = 0.8;

/** Whether JetStream has room for new work. It cannot be asked how large its disk is, so it is told, or has a limit. */
export class Room {
  private pastLimit: string | undefined;

  constructor(
    private readonly nats: Nats,
    private readonly limitBytes: number | undefined,
  ) {}

  /** Why there is no room, if there is none. */
  get shortage(): string | undefined {
    return this.nats.full ? STORE_FULL : this.pastLimit;
  }

  /** The result stops watching. */
  watch(): () => void {
    const look = (): void => void this.look().catch(() => undefined);
    // Without a limit of its own, it only has to notice one that an account is given.
    const timer = setInterval(look, this.limitBytes ? LOOK_EVERY_MS : 10 * LOOK_EVERY_MS);
    look();
    return () => clearInterval(timer);
  }

  private async look(): Promise<void> {
    const { storage, limits } = await this.nats.ask(() => this.nats.jsm.getAccountInfo());
    const limitBytes = this.limitBytes ?? (limits.max_storage > 0 ? limits.max_storage * INTAKE_SHARE : Infinity);
    const before = this.pastLimit;
    this.pastLimit =
      storage > limitBytes ? `the log's store is past its limit of ${Math.round(limitBytes / 2 ** 20)} MB` : undefined;
    if (this.pastLimit && !before)
      this.nats.options.logger.warn({ bytes: storage }, 'refusing new work: the store is past its limit');
    if (before && !this.pastLimit) this.nats.options.logger.info({ bytes: storage }, 'taking new work again');
  }
}
