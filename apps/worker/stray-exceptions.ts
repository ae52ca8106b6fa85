import { sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Logger } from '#lib/platform/logger.js';

/** Premise's build, and the source that a source map would name. */
const OWN_FOLDERS = ['../../', '../../../apps/', '../../../libs/'].map((path) =>
  fileURLToPath(new URL(path, import.meta.url)),
);
const LOCATION = /(?:\(|at (?:async )?)((?:file:\/\/|\/|[A-Z]:\\).*):\d+:\d+\)?$/;

/**
 * Logs an uncaught exception whose stack passes through the user's code, and lets any other end the process. It lasts
 * as long as the process, as their timers do. The message may be content, so it is left out.
 */
export function surviveStrayExceptions(modules: readonly string[], logger: Logger): void {
  const isUsers = (file: string): boolean =>
    modules.includes(file) ||
    !(file.includes(`${sep}node_modules${sep}`) || OWN_FOLDERS.some((folder) => file.startsWith(folder)));
  const listener = (error: unknown): void => {
    const frames = framesOf(error);
    if (frames.flatMap(fileOf).some(isUsers)) {
      return logger.error({ frames }, 'loaded code threw an exception, and nothing caught it');
    }
    process.off('uncaughtException', listener);
    process.nextTick(() => {
      throw error;
    });
  };
  if (modules.length > 0) process.on('uncaughtException', listener);
}

/** One promise that a tool forgot must not end every other attempt here. The result stops listening. */
export function surviveStrayRejections(logger: Logger): () => void {
  const listener = (reason: unknown): void => {
    logger.error({ frames: framesOf(reason) }, 'a promise was rejected, and nothing handled it');
  };
  process.on('unhandledRejection', listener);
  return () => process.off('unhandledRejection', listener);
}

/** The lines of an error's stack, without its message. */
function framesOf(error: unknown): string[] {
  const lines = error instanceof Error ? (error.stack?.split('\n') ?? []) : [];
  return lines.filter((line) => /^\s+at /.test(line)).map((line) => line.trim());
}

function fileOf(frame: string): string[] {
  const location = LOCATION.exec(frame)?.[1];
  if (!location) return [];
  return [location.startsWith('file:') ? fileURLToPath(location) : location];
}
