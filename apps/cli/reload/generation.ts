import { fork, type ChildProcess } from 'node:child_process';
import { createRequire } from 'node:module';
import { systemClock, within } from '#lib/platform/clock.js';
import type { Env } from '#lib/platform/config.js';
import { PremiseError } from '#lib/platform/errors.js';
import { Signal } from '#lib/platform/signal.js';
import type { Command, News, WorkerMetric } from './messages.js';

/** A tool may be blocking its process's event loop. */
const METRICS_PATIENCE_MS = 500;

/** One process, which serves the user's code as it is when `load` is called. */
export class Generation {
  /** Resolves with how it ended. */
  readonly ended: Promise<string>;
  private readonly child: ChildProcess;
  private readonly measured = new Signal();
  private latestMetrics: readonly WorkerMetric[] = [];

  constructor(env: Env) {
    const entry = createRequire(import.meta.url).resolve('#app/cli/reload/worker-process.js');
    // What a tool prints goes to standard error, which keeps `--json` clean.
    this.child = fork(entry, { env, execArgv: [], stdio: ['ignore', 2, 2, 'ipc'] });
    this.ended = new Promise((resolve) => {
      this.child.once('close', (status, signal) => resolve(signal ?? `status ${status}`));
      this.child.on('error', ({ message }) => resolve(message));
    });
  }

  /** Resolves once it serves. */
  load(onFiles: (files: readonly string[]) => void): Promise<void> {
    this.send('load');
    return new Promise((resolve, reject) => {
      this.child.on('message', (news: News) => {
        if (news.kind === 'files') onFiles(news.files);
        else if (news.kind === 'serving') resolve();
        else if (news.kind === 'failed') reject(PremiseError.fromWire(news.code, news.message));
        else if (news.kind === 'metrics') {
          this.latestMetrics = news.metrics;
          this.measured.fire();
        }
      });
      void this.ended.then((how) =>
        reject(new PremiseError('setup_failed', `the worker ended with ${how} while it loaded`)),
      );
    });
  }

  async metrics(): Promise<readonly WorkerMetric[]> {
    this.send('metrics');
    await within(systemClock, METRICS_PATIENCE_MS, this.measured.next(), () => undefined);
    return this.latestMetrics;
  }

  async end(how: 'finish' | 'stop' | 'kill'): Promise<void> {
    if (how === 'kill') this.child.kill('SIGKILL');
    else this.send(how);
    await this.ended;
  }

  /** One that has ended needs no telling. */
  private send(command: Command): void {
    this.child.send(command, () => undefined);
  }
}
