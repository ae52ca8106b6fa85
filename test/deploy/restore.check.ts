// The chart's restore job, as a process, on the backup of the first release.
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { readJson, STORES, type About } from '#test/stores/stored.js';
import { startNats } from '#test/support/nats.js';
import { startPostgres } from '#test/support/postgres.js';
import { Pods } from './pods.js';
import { EVERY_OPTION, find, render } from './tools.js';

const RESTORE = '--set=restore.file=monday.premise';

it('stops all else, and lets the job reach NATS', async () => {
  const { resources } = await render('--values', EVERY_OPTION, '--set=manager.replicas=3', RESTORE);
  const ofKind = (wanted: string) => resources.filter(({ kind }) => kind === wanted);
  expect(new Set(ofKind('Deployment').map(({ spec }) => spec.replicas))).toEqual(new Set([0]));
  expect(ofKind('ScaledObject')).toEqual([]);
  expect(ofKind('Job').map(({ metadata }) => metadata.name)).toEqual(['premise-restore-1']);
  expect(find(resources, 'CronJob', 'premise-backup').spec.suspend).toBe(true);
  const { ingress } = find(resources, 'NetworkPolicy', 'premise-nats').spec;
  expect(ingress[1].from[0].podSelector.matchExpressions[0].values).toContain('restore');
  expect(find(resources, 'NetworkPolicy', 'premise-restore').spec.egress).toContainEqual({ ports: [{ port: 5432 }] });
});

it('restores a backup, which the next upgrade accepts', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'premise-restore-'));
  const [nats, postgres] = await Promise.all([startNats(), startPostgres()]);
  onTestFinished(async () => {
    await Promise.all([nats.stop(), postgres.stop()]);
    rmSync(folder, { recursive: true, force: true });
  });
  const store = join(STORES, '0.1.0');
  cpSync(join(store, 'backup.premise'), join(folder, 'backups/monday.premise'));
  cpSync(join(store, 'erasures'), join(folder, 'erasures'), { recursive: true });
  const values = [
    `--set=nats.servers={${new URL(nats.url).host}},nats.replicas=1,nats.authSecret.name=`,
    '--set=postgres.urlSecret.name=database,keys.masterKeySecret.name=old',
    ...['erasuresVolume', 'backup.volume'].map((name) => `--set=storage.${name}.persistentVolumeClaim.claimName=any`),
  ];
  const runJob = async (name: string, ...more: string[]) => {
    const pods = new Pods((await render(...values, ...more)).resources, folder);
    pods.stored.set('database', { url: postgres.url });
    pods.stored.set('old', { key: readJson<About>(join(store, 'about.json.gz')).masterKey });
    const { process } = pods.start('Job', name);
    expect(await process.ended, process.stderr).toBe(0);
    return process.stdout;
  };

  expect(await runJob('restore-1', RESTORE)).toMatch(/Restored [1-9][\d,]* events[^]*Held [1-9]/);
  expect((await runJob('migrate')).match(/is ready, with 16 partitions/g)).toHaveLength(3);
});
