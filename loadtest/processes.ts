// What processes cost, read from Linux's /proc, so that stores and other makers' servers are counted like our own.
import { readFileSync } from 'node:fs';
import { listProcesses } from '#app/cli/embedded/process-list.js';

/** The unit of the times in /proc. */
const TICKS_PER_SECOND = 100;

export interface Usage {
  readonly cpuSeconds: number;
  /** The proportional set size: a page that several processes share is divided among them. */
  readonly memoryMiB: number;
}

/** The id of each process by its name. */
export type Processes = Readonly<Record<string, number>>;

function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    // It has ended since it was listed, and its time is now its parent's.
    return '';
  }
}

function cpuSecondsOf(pid: number): number {
  const stat = read(pid, 'stat');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  // Its own time as user and in the kernel, and the same for its children that have ended.
  return sum(fields.slice(11, 15).map(Number)) / TICKS_PER_SECOND;
}

function memoryMiBOf(pid: number): number {
  return Number(/^Pss: +(\d+) kB/m.exec(read(pid, 'smaps_rollup'))?.[1] ?? 0) / 1_024;
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  change: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}

/** What each has used so far with its descendants, and under `client` this process alone. */
export async function usageOf(processes: Processes): Promise<Record<string, Usage>> {
  const running = await listProcesses();
  const family = (pid: number): number[] => [
    pid,
    ...running.filter(({ parentPid }) => parentPid === pid).flatMap((child) => family(child.pid)),
  ];
  const { user, system } = process.cpuUsage();
  return {
    ...mapValues(processes, (pid) => ({
      cpuSeconds: sum(family(pid).map(cpuSecondsOf)),
      memoryMiB: sum(family(pid).map(memoryMiBOf)),
    })),
    client: { cpuSeconds: (user + system) / 1e6, memoryMiB: memoryMiBOf(process.pid) },
  };
}

/** The id of this process's child whose command line holds `text`. */
export async function childWith(text: string): Promise<number> {
  const running = await listProcesses();
  const child = running.find(({ parentPid, command }) => parentPid === process.pid && command.includes(text));
  if (!child) throw new Error(`no process was started with ${text}`);
  return child.pid;
}
