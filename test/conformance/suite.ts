import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, it } from 'vitest';
import { parse } from 'yaml';
import { parseResult, stringifyJson } from '#lib/contracts/json.js';
import type { Client } from '#lib/sdk/index.js';
import { Cluster } from '../support/cluster.js';
import { Runner, type Command } from './runner.js';
import { Stage, type Case } from './stage.js';

const CASES = new URL('cases/', import.meta.url);

/** Only the integers that a number would round stay bigints. */
function casesIn(file: string): Case[] {
  const exact: unknown = parse(readFileSync(new URL(file, CASES), 'utf8'), { intAsBigInt: true });
  return parseResult(stringifyJson(exact)) as unknown as Case[];
}

/** Declares every case as a test of each SDK, against one cluster that lets nobody in without a key. */
export function conform(sdks: Record<string, Command>): void {
  let cluster: Cluster;
  let operator: Client;
  let tenants = 0;
  beforeAll(async () => {
    const adminKey = 'conformance-suite-operator-key-0123456789';
    cluster = await Cluster.create({
      PREMISE_ATTEMPT_LEASE_MS: '8000',
      PREMISE_AUTH: 'on',
      PREMISE_ADMIN_KEY: adminKey,
    });
    await cluster.start('gateway', 'manager', 'memory', 'belief');
    operator = cluster.client.withKey(adminKey);
  });
  afterAll(() => cluster.stop());

  describe.each(Object.entries(sdks))('%s', (_, command) => {
    let runner: Runner;
    beforeAll(() => void (runner = new Runner(command)));
    afterAll(() => runner.kill());
    for (const file of readdirSync(CASES).sort()) {
      for (const played of casesIn(file)) {
        it.concurrent(`${file.replace('.yaml', '')}: ${played.name}`, () =>
          Stage.play(played, { command, runner }, { operator, folder: cluster.folder }, `case-${++tenants}`),
        );
      }
    }
  });
}
