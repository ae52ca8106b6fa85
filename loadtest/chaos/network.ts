import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { signalIfRunning } from '#app/cli/embedded/process-list.js';

/** Where the clients are. Every packet between two hosts is routed through here. */
export const HUB = '10.77.0.1';

function ip(command: string): string {
  return execFileSync('ip', command.split(' '), { encoding: 'utf8' });
}

/** A machine of its own: a network namespace with one program in it. */
export class Host {
  /** Set if the program ended without being told to. */
  crash: string | undefined;
  private command: readonly string[] = [];
  private env: NodeJS.ProcessEnv = {};
  private child: ChildProcess | undefined;
  private exited: Promise<unknown> = Promise.resolve();

  constructor(
    readonly name: string,
    readonly address: string,
    private readonly folder: string,
  ) {}

  get running(): boolean {
    return this.child !== undefined;
  }

  /** Without arguments, it starts what ran last. */
  start(command: readonly string[] = this.command, env: NodeJS.ProcessEnv = this.env): void {
    [this.command, this.env] = [command, env];
    const log = openSync(join(this.folder, `${this.name}.log`), 'a');
    const child = spawn('ip', ['netns', 'exec', this.name, ...command], {
      env: { PATH: process.env.PATH, ...env },
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    this.child = child;
    this.exited = once(child, 'exit').then(([status, signal]) => {
      if (this.child !== child) return;
      this.crash = `${this.name} ended by itself, with ${String(signal ?? status)}`;
      this.child = undefined;
    });
  }

  /** Reaches every process on the host. */
  signal(name: NodeJS.Signals): void {
    for (const pid of ip(`netns pids ${this.name}`).split('\n').filter(Boolean)) signalIfRunning(Number(pid), name);
  }

  async end(name: 'SIGKILL' | 'SIGTERM'): Promise<void> {
    const { child } = this;
    this.child = undefined;
    child?.kill(name);
    await this.exited;
    if (name === 'SIGKILL') this.signal(name);
  }
}

/** Hosts that are joined through this process's own namespace, which can drop what passes between any two. */
export class Network {
  private hosts = 0;
  private readonly rules: string[] = [];

  constructor(private readonly folder: string) {
    // The names of the namespaces then exist nowhere else.
    execFileSync('mount', ['-t', 'tmpfs', 'none', '/run']);
    execFileSync('sh', ['-c', 'echo 1 > /proc/sys/net/ipv4/ip_forward']);
    ip('link set lo up');
  }

  add(name: string): Host {
    const [address, link] = [`10.77.1.${++this.hosts}`, `to${this.hosts}`];
    ip(`netns add ${name}`);
    ip(`link add ${link} type veth peer name eth0 netns ${name}`);
    ip(`addr add ${HUB} peer ${address} dev ${link}`);
    ip(`link set ${link} up`);
    for (const step of [`addr add ${address} peer ${HUB} dev eth0`, 'link set eth0 up', 'link set lo up']) {
      ip(`-n ${name} ${step}`);
    }
    ip(`-n ${name} route add default via ${HUB}`);
    return new Host(name, address, this.folder);
  }

  /** Packets between the two sides vanish, and no connection is told. Clients still reach both. */
  cut(side: readonly Host[], others: readonly Host[]): void {
    for (const { address: one } of side) {
      for (const { address: other } of others) {
        for (const rule of [`from ${one} to ${other} blackhole`, `from ${other} to ${one} blackhole`]) {
          ip(`rule add ${rule}`);
          this.rules.push(rule);
        }
      }
    }
  }

  heal(): void {
    for (const rule of this.rules.splice(0)) ip(`rule del ${rule}`);
  }
}
