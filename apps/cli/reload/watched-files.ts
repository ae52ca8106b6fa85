import { statSync } from 'node:fs';
import { sep } from 'node:path';

/** Files that are looked at in turn. Unlike the system's events, that works for every editor and mounted folder. */
export class WatchedFiles {
  private readonly seen = new Map<string, string>();

  /** `readAfterMs` is a time before they were read. One that is newer may have been read too early. */
  add(paths: readonly string[], readAfterMs: number): void {
    for (const path of paths) {
      if (this.seen.has(path)) continue;
      const { stamp, writtenAtMs } = lookAt(path);
      this.seen.set(path, writtenAtMs >= readAfterMs && writtenAtMs <= Date.now() + 1 ? 'doubtful' : stamp);
    }
  }

  /** A folder is watched only for a file that was missing from it. Editors put their own files there too. */
  dropFolders(): void {
    for (const path of this.seen.keys()) if (path.endsWith(sep)) this.seen.delete(path);
  }

  /** Those that have changed since the last call. */
  changed(): string[] {
    return [...this.seen].flatMap(([path, before]) => {
      const { stamp } = lookAt(path);
      this.seen.set(path, stamp);
      return stamp === before ? [] : [path];
    });
  }
}

function lookAt(path: string): { stamp: string; writtenAtMs: number } {
  try {
    const { ino, size, mtimeMs } = statSync(path);
    return { stamp: `${ino} ${size} ${mtimeMs}`, writtenAtMs: mtimeMs };
  } catch {
    return { stamp: 'missing', writtenAtMs: 0 };
  }
}
