// One system's turn, as the first process of namespaces that end with it. It is that system's client.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startGuarded } from '#app/cli/embedded/guarded-process.js';
import { messageOf } from '#lib/platform/errors.js';
import { findPostgresBin } from '../../test/support/postgres-programs.js';
import { createPostgresServer } from '../../test/support/postgres-server.js';
import { measureLoop, type LoopFigures } from '../closed-loop.js';
import type { Host, Peer } from '../peers/host.js';
import { durablePostgres } from '../postgres.js';
import { childWith, usageOf } from '../processes.js';
import { Workload } from '../workload.js';
import type { Contender } from './contenders.js';
import { PEERS } from './install.js';

export interface Turn {
  readonly contender: Contender;
  readonly concurrency: number;
  readonly steps: number;
  readonly seconds: number;
  readonly folder: string;
  readonly profileDir: string | undefined;
  /** The path of Temporal's program. */
  readonly temporal: string;
  readonly resultFile: string;
}

export type TurnResult = { readonly figures: LoopFigures } | { readonly failure: string };

const NO_POSTGRES = 'this needs a Postgres server: see docs/embedded.md';
const turn = JSON.parse(process.argv[2] ?? '') as Turn;
// A turn is ended from outside, with its namespaces.
const bench = { ...turn, signal: new AbortController().signal };

async function measurePremise(): Promise<LoopFigures> {
  const { withPremise } = await import('../premise.js');
  const { measureRuns } = await import('../runs.js');
  return withPremise(bench, {}, (premise) => {
    if (premise.system.database !== 'Postgres') throw new Error(NO_POSTGRES);
    return measureRuns(premise, bench);
  });
}

async function measurePeer(module: string): Promise<LoopFigures> {
  const processes: Record<string, number> = {};
  const host: Host = {
    ...{ folder: turn.folder, steps: turn.steps, delegates: turn.contender.delegates, temporal: turn.temporal },
    async start(name, [command = '', ...args], readyLine, env) {
      const started = await startGuarded({ name, command, args, readyLine, env: { ...process.env, ...env } });
      void started.ended.then((output) => finish({ failure: `${name} ended:\n${output}` }));
      processes[name] = started.pid;
    },
    async postgres() {
      const bin = findPostgresBin();
      if (!bin) throw new Error(NO_POSTGRES);
      const server = await createPostgresServer(bin, durablePostgres(turn.folder));
      await server.start();
      processes.postgres = await childWith(`port=${new URL(server.url).port}`);
      return server.url;
    },
  };
  const { start } = (await import(join(PEERS, 'dist', `${module}.js`))) as { start: Peer };
  return measureLoop({ workload: new Workload(await start(host), turn.steps), usage: () => usageOf(processes) }, bench);
}

async function finish(result: TurnResult): Promise<never> {
  await writeFile(turn.resultFile, JSON.stringify(result));
  process.exit();
}

const { peer } = turn.contender;
await (peer ? measurePeer(peer.module) : measurePremise()).then(
  (figures) => finish({ figures }),
  (error: unknown) => finish({ failure: messageOf(error) }),
);
