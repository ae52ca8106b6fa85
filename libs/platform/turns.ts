import type { Clock } from './clock.js';

/** Lets a few pieces of work run at a time, and the rest in the order in which they came. */
export class Turns {
  private readonly waiting = new Set<() => void>();

  constructor(
    private readonly clock: Clock,
    private free: number,
  ) {}

  /** Work that has had no turn within `patienceMs` never runs, and gets what `late` gives. */
  async take<T>(work: () => Promise<T>, patienceMs: number, late: () => T): Promise<T> {
    if (this.free > 0) this.free--;
    else if (!(await this.wait(patienceMs))) return late();
    try {
      return await work();
    } finally {
      const [next] = this.waiting;
      if (next) next();
      else this.free++;
    }
  }

  private wait(patienceMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const end = (hasTurn: boolean): void => {
        cancel();
        this.waiting.delete(begin);
        resolve(hasTurn);
      };
      const begin = (): void => end(true);
      const cancel = this.clock.after(patienceMs, () => end(false));
      this.waiting.add(begin);
    });
  }
}
