import { access, constants, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { satisfies } from 'semver';
import { messageOf } from '#lib/platform/errors.js';
import { Client } from '#lib/sdk/index.js';
import { checkOwnFolder, lockHolder, lookForNatsServer, runningAddress } from '../embedded/index.js';
import { programsOnPath } from '../embedded/program-paths.js';
import { defaultServer } from '../find-server.js';
import { manifest } from '../package-info.js';
import { dataDirOf, serverOf, type CommonOptions } from '../options.js';
import { readAdvisories, TOO_LARGE } from '../review-advisories.js';
import { printResult } from '../run-output.js';
import { checkNatsServer, checkPostgres, type Finding } from '../store-checks.js';
import { table } from '../terminal.js';

export async function doctor(options: CommonOptions): Promise<void> {
  const { env } = process;
  const tests: Record<string, () => Finding | Promise<Finding>> = {
    node: checkNode,
    nats: () => (env.PREMISE_NATS_URL ? checkNatsServer(env) : checkNatsProgram()),
    postgres: () => (env.PREMISE_POSTGRES_URL ? checkPostgres(env.PREMISE_POSTGRES_URL) : ['ok', 'embedded (PGlite)']),
    data: () => checkData(dataDirOf(options)),
    gateway: () => checkGateway(options),
    advisories: () => checkAdvisories(env.PREMISE_ADVISORIES),
  };
  const checks = await Promise.all(
    Object.entries(tests).map(async ([name, test]) => {
      try {
        const [status, message] = await test();
        return { name, status, message };
      } catch (error) {
        return { name, status: 'failed', message: messageOf(error) };
      }
    }),
  );
  const ok = checks.every(({ status }) => status !== 'failed');
  printResult({ ok, checks }, options, () => table(checks.map(({ name, status, message }) => [name, status, message])));
  if (!ok) process.exitCode = 1;
}

function checkNode(): Finding {
  if (satisfies(process.version, manifest.engines.node)) return ['ok', process.version];
  throw new Error(`${process.version} is too old; Premise needs ${manifest.engines.node}`);
}

async function checkNatsProgram(): Promise<Finding> {
  const program = await lookForNatsServer({ env: process.env });
  if (program?.canFsync) return ['ok', `nats-server ${program.version} at ${program.path}`];
  if (process.env.PREMISE_NATS_DOWNLOAD !== 'off') return ['warning', 'the first start will download nats-server'];
  if (programsOnPath('go', process.env).length > 0)
    return ['warning', 'the first start will build nats-server with Go'];
  if (program) return ['warning', `nats-server ${program.version} cannot fsync each write; install 2.10 or later`];
  throw new Error('there is no nats-server, no Go, and downloading is off; put nats-server 2.10 or later on PATH');
}

async function checkData(dataDir: string): Promise<Finding> {
  let nearest = dataDir;
  while (!(await stat(nearest).catch(() => undefined)) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  if (!(await stat(nearest)).isDirectory()) throw new Error(`${nearest} is not a folder`);
  await access(nearest, constants.W_OK).catch(() => Promise.reject(new Error(`${nearest} cannot be written`)));
  if (nearest !== dataDir) return ['ok', `${dataDir} will be made at the first start`];
  await checkOwnFolder(dataDir);
  const holder = await lockHolder(dataDir);
  return ['ok', holder ? `${dataDir}, in use by process ${holder.pid}` : dataDir];
}

async function checkGateway(options: CommonOptions): Promise<Finding> {
  const running = async (): Promise<string | undefined> =>
    (await runningAddress(dataDirOf(options)).catch(() => undefined))?.grpc ?? defaultServer(options);
  const server = serverOf(options) ?? (await running());
  if (!server) return ['ok', 'none is running, so each command starts its own'];
  const client = new Client({ server, patienceMs: 0 });
  try {
    const [agents] = await Promise.all([client.agents(), client.list({ pageSize: 1 })]);
    if (agents.length === 0) return ['warning', `${server} answers, but no worker has offered anything`];
    const offered = `workers have offered ${agents.length} planners, specialists and tools`;
    return ['ok', `${server} reaches the manager; ${offered}, but whether one is running now is not checked`];
  } finally {
    client.close();
  }
}

async function checkAdvisories(folder: string | undefined): Promise<Finding> {
  if (!folder)
    return ['ok', "PREMISE_ADVISORIES is not set here, so a review has only its worker's advisories, if any"];
  const packed = await readAdvisories(folder);
  if (!packed) return ['warning', `the advisories in ${folder} ${TOO_LARGE}`];
  if (packed.count === 0) return ['warning', `${folder} holds no npm advisories that are in force`];
  return ['ok', `${packed.count} in ${folder}, which \`premise run security-review\` sends with each run`];
}
