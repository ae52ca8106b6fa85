import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { NAME_PATTERN } from '#lib/contracts/limits.js';
import { hasCode, PremiseError } from '#lib/platform/errors.js';
import type { BudgetFile, Submission } from '#lib/sdk/index.js';
import { withServer } from '../connection.js';
import { runFollower } from '../follow-run.js';
import { readJsonOption, readPlanFile, readRunFiles } from '../input-files.js';
import { workerSettings, type CommonOptions, type LoadOptions } from '../options.js';
import { printOutcome, printUnattended } from '../run-output.js';
import { note } from '../terminal.js';
import { workerSetup } from '../worker-setup.js';

interface RunOptions extends CommonOptions, LoadOptions {
  input?: string;
  file?: string[];
  id?: string;
  subject?: string;
  priority?: number;
  deadlineMs?: number;
  budget?: string;
  detach?: boolean;
}

export async function run(target: string, moreFiles: string[], given: RunOptions): Promise<void> {
  const { input, file = [], subject, priority, deadlineMs, budget } = given;
  if (moreFiles.length > 0 && file.length === 0) {
    throw new PremiseError('usage', `give ${moreFiles[0]} with --file, if it is a file for the run`);
  }
  if (given.id === '') throw new PremiseError('usage', '--id must not be empty');
  const isFile = namesFile(target);
  const work = isFile ? await workIn(target) : { agent: target };
  const options = isFile && work.agent ? withLoaded(given, target) : given;
  const submission: Submission = {
    ...work,
    inputJson: input === undefined ? undefined : await readJsonOption('--input', input),
    files: await filesFor(target, [...file, ...moreFiles]),
    key: options.id ?? randomUUID(),
    subject,
    priority,
    deadlineMs,
    budget: budget === undefined ? undefined : (JSON.parse(await readJsonOption('--budget', budget)) as BudgetFile),
  };
  const research = target === 'research' && !isFile ? await import('../research-report.js') : undefined;
  const reportPath = await research?.reportPath(submission.inputJson, [...file, ...moreFiles]);
  if (reportPath && options.detach) note('warning: with --detach, only a worker can save the report');
  const follow = runFollower(options);
  const worker = options.detach ? 'offering' : 'working';
  const agentFile = options === given ? undefined : target;
  await withServer({ ...options, agentFile, worker, ownSettings: !options.detach }, async (connection) => {
    const started = await connection.client.submit(submission, connection).catch((error: unknown) => {
      throw isFile && hasCode(error, 'plan_invalid')
        ? new PremiseError(error.code, `${target}: ${error.message}`)
        : error;
    });
    if (options.detach) printUnattended(started, connection, options);
    else if (research) await research.deliverReport(await follow(connection, started.id), reportPath, options);
    else printOutcome(await follow(connection, started.id), options);
  });
}

/** A file with `instructions` and no `steps` is an agent. All else is left for the manager to judge as a plan. */
async function workIn(path: string): Promise<Pick<Submission, 'agent' | 'plan'>> {
  const plan = await readPlanFile(path);
  if (!plan.includes('instructions')) return { plan };
  const { readDocument } = await import('#lib/runs/plan-compiler/read-document.js');
  let file: Record<string, unknown> | null;
  try {
    file = readDocument(path, plan, (value) => value as Record<string, unknown> | null);
  } catch (error) {
    if (/^instructions\s*:/m.test(plan)) throw error;
    return { plan };
  }
  if (file?.instructions === undefined || file.steps !== undefined) return { plan };
  if (typeof file.name === 'string') return { agent: file.name };
  throw new PremiseError('input_invalid', `${path}: the agent needs a name`);
}

function withLoaded(options: RunOptions, path: string): RunOptions {
  const isLoaded = workerSetup(workerSettings(options)).modules.includes(resolve(path));
  return isLoaded ? options : { ...options, load: [...(options.load ?? []), path] };
}

async function filesFor(target: string, paths: string[]): Promise<Record<string, Buffer>> {
  const files = await readRunFiles(paths);
  if (target !== 'security-review') return files;
  return (await import('../review-advisories.js')).withAdvisories(files, process.env.PREMISE_ADVISORIES);
}

function namesFile(target: string): boolean {
  if (!NAME_PATTERN.test(target) || /\.(?:ya?ml|json)$/i.test(target)) return true;
  return statSync(target, { throwIfNoEntry: false })?.isFile() === true;
}
