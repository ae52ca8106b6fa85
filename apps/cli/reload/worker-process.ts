// The entry point of the process in which `premise dev` runs the user's code, beside the built-in definitions.
import { createRequire, register } from 'node:module';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MessageChannel, receiveMessageOnPort } from 'node:worker_threads';
import { register as metrics } from 'prom-client';
import { startWorker, type WorkerService } from '#app/worker/start.js';
import { loadConfig, ProcessConfig } from '#lib/platform/config.js';
import { PremiseError } from '#lib/platform/errors.js';
import { createLogger } from '#lib/platform/logger.js';
import { packageDir } from '../package-info.js';
import type { Command, News } from './messages.js';

function tell(news: News): Promise<unknown> {
  return new Promise((resolve) => process.send?.(news, resolve));
}

function isUsers(file: string): boolean {
  return !file.includes(`${sep}node_modules${sep}`) && !file.startsWith(join(packageDir, 'dist', sep));
}

/** Gives a function that reports what has been imported. Later imports are reported as they come. */
function followImports(): () => Promise<unknown> {
  const { port1: heard, port2: told } = new MessageChannel();
  register('./import-hooks.js', import.meta.url, { data: told, transferList: [told] });
  const filesOf = (urls: string[]): string[] =>
    urls.flatMap((url) => (url.startsWith('file:') ? [fileURLToPath(url)] : [])).filter(isUsers);
  return () => {
    const urls: string[] = [];
    for (let next = receiveMessageOnPort(heard); next; next = receiveMessageOnPort(heard))
      urls.push(next.message as string);
    heard.on('message', (url: string) =>
      filesOf(url.endsWith('/') ? [] : [url]).forEach((file) => void tell({ kind: 'files', files: [file] })),
    );
    const required = Object.keys(createRequire(import.meta.url).cache).filter(isUsers);
    return tell({ kind: 'files', files: [...filesOf(urls), ...required] });
  };
}

async function obey(command: Command, worker: WorkerService): Promise<void> {
  if (command === 'metrics') {
    const own = (await metrics.getMetricsAsJSON()).filter(({ name }) => name.startsWith('premise_worker_'));
    return void (await tell({ kind: 'metrics', metrics: own }));
  }
  if (command === 'finish') await worker.finishWork();
  await (stopped ??= worker.stop());
  process.exit(0);
}

let stopped: Promise<void> | undefined;
// A terminal's signals reach the whole group, and the parent decides in which order things stop.
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => undefined);
process.on('disconnect', () => process.exit(1));
// The parent may have left during the imports above.
if (!process.connected) process.exit(1);
const reportImports = followImports();
try {
  // Premise's own code is loaded by now, so that this process can be started ahead of an edit.
  await import('#lib/agents/built-in.js');
  await new Promise((resolve) => process.once('message', resolve));
  const { env } = process;
  const logger = createLogger('worker', loadConfig(ProcessConfig, env).logLevel);
  const { signal } = new AbortController();
  const worker = await startWorker({ env, logger, signal }, { reclaimsNames: true }).finally(reportImports);
  process.on('message', (command: Command) => void obey(command, worker));
  await tell({ kind: 'serving' });
} catch (thrown) {
  const { code, message } = PremiseError.from(thrown);
  await tell({ kind: 'failed', code, message });
  process.exit(1);
}
