import { delimiter, relative, resolve } from 'node:path';
import { register, type Metric } from 'prom-client';
import type { WorkerService } from '#app/worker/start.js';
import { sleep, systemClock } from '#lib/platform/clock.js';
import type { Env } from '#lib/platform/config.js';
import { messageOf } from '#lib/platform/errors.js';
import type { ServiceOptions } from '#lib/platform/service.js';
import { whenAborted } from '#lib/platform/stop-signal.js';
import { note } from '../terminal.js';
import { Generation } from './generation.js';
import { WatchedFiles } from './watched-files.js';

const LOOK_EVERY_MS = 150;
/** A load that takes longer may never end, so the next edit does not wait for it. */
const STUCK_MS = 10_000;
/** One that ends sooner after its start would probably do so again. */
const STEADY_MS = 3_000;

/** A worker in a child process, which is replaced when the user's files change. A first load that fails is thrown. */
export async function startReloadingWorker({ env, signal }: ServiceOptions): Promise<WorkerService> {
  const worker = new ReloadingWorker(env);
  try {
    await Promise.race([worker.start(), whenAborted(signal)]);
    signal.throwIfAborted();
    return worker;
  } catch (error) {
    await worker.stop();
    throw error;
  }
}

/** The old process serves until the new one does, and then finishes what it has under way. */
class ReloadingWorker implements WorkerService {
  private readonly files = new WatchedFiles();
  private readonly over = new AbortController();
  /** Each process that has begun to serve, and has not ended. */
  private readonly live = new Set<Generation>();
  private serving: Generation | undefined;
  private loading: Generation | undefined;
  private loadBeganAtMs = 0;
  /** Started ahead, so that an edit waits only for the user's own code. */
  private spare: Generation | undefined;

  constructor(private readonly env: Env) {}

  async start(): Promise<void> {
    const paths = this.env.PREMISE_LOAD?.split(delimiter).filter(Boolean) ?? [];
    this.files.add(
      paths.map((path) => resolve(path)),
      Infinity,
    );
    await this.load();
    await this.mirrorMetrics();
    void this.watch();
  }

  ready(): Promise<boolean> {
    return Promise.resolve(this.serving !== undefined);
  }

  finishWork(): Promise<void> {
    return this.end('finish');
  }

  stop(): Promise<void> {
    return this.end('stop');
  }

  private async end(how: 'finish' | 'stop'): Promise<void> {
    this.over.abort();
    const idle = [this.loading?.end('kill'), this.spare?.end('kill')];
    await Promise.all([...idle, ...[...this.live].map((each) => each.end(how))].map((each) => Promise.resolve(each)));
  }

  private async watch(): Promise<void> {
    const { signal } = this.over;
    // An editor may write several files, or one in several steps, so a look that finds nothing new comes first.
    for (let pending: string | undefined; !signal.aborted; await sleep(systemClock, LOOK_EVERY_MS, signal)) {
      const [changed] = this.files.changed();
      pending ??= changed;
      if (!pending || changed || (this.loading && Date.now() - this.loadBeganAtMs < STUCK_MS)) continue;
      void this.reload(`Reloaded, since ${relative('', pending) || '.'} changed`);
      pending = undefined;
    }
  }

  private async reload(success: string): Promise<void> {
    try {
      if (await this.load()) note(success);
    } catch (error) {
      note(
        `error: ${messageOf(error)}\n${this.serving ? 'The last good version goes on serving.' : 'Nothing is served until the next edit.'}`,
      );
    }
  }

  /** False if a later edit, or a stop, has overtaken it. */
  private async load(): Promise<boolean> {
    void this.loading?.end('kill');
    const next = (this.loading = this.spare ?? new Generation(this.env));
    this.spare = undefined;
    const beganAtMs = (this.loadBeganAtMs = Date.now());
    const failure = await next.load((files) => this.files.add(files, beganAtMs)).catch((error: Error) => error);
    if (this.loading !== next || this.over.signal.aborted) return false;
    this.loading = undefined;
    this.spare = new Generation(this.env);
    if (failure) throw failure;
    this.files.dropFolders();
    void this.serving?.end('finish');
    this.serving = next;
    void this.follow(next);
    return true;
  }

  private async follow(generation: Generation): Promise<void> {
    const beganAtMs = performance.now();
    this.live.add(generation);
    const how = await generation.ended;
    this.live.delete(generation);
    if (this.serving !== generation || this.over.signal.aborted) return;
    this.serving = undefined;
    note(`warning: the worker ended with ${how}`);
    if (performance.now() - beganAtMs < STEADY_MS) await sleep(systemClock, STEADY_MS, this.over.signal);
    if (!this.serving && !this.loading && !this.over.signal.aborted) await this.reload('The worker has started again');
  }

  /** This process's /metrics shows the worker's as if it ran here. */
  private async mirrorMetrics(): Promise<void> {
    for (const first of (await this.serving?.metrics()) ?? []) {
      const get = async (): Promise<unknown> =>
        (await this.serving?.metrics())?.find(({ name }) => name === first.name) ?? { ...first, values: [] };
      register.removeSingleMetric(first.name);
      register.registerMetric({ ...first, get, reset: () => undefined } as unknown as Metric);
    }
  }
}
