import { Option, type Command } from 'commander';
import { lazily } from '../lazily.js';
import { whole } from '../option-parsers.js';

function partitionsOption(): Option {
  return new Option('--partitions <count>', 'a multiple of the number that the logs have').argParser(whole(1, 256));
}

/** Adds what an operator needs over the years to `premise admin`. */
export function addOperations(admin: Command, loadOption: () => Option): void {
  const stuck = (): Promise<typeof import('./stuck.js')> => import('./stuck.js');
  admin
    .command('stuck')
    .description('list the work that cannot go on by itself')
    .action(lazily(async () => (await stuck()).stuck));
  admin
    .command('retry <id>')
    .description("try a stalled view, a failed compensation or a reconciler's look-up again")
    .option('--effect <id>', 'only this one of the run', whole(1, 2 ** 32 - 1))
    .option('--compensated', 'record that the effect was undone by other means, and try nothing')
    .addOption(loadOption())
    .action(lazily(async () => (await stuck()).retry));
  admin
    .command('release [ids...]')
    .description('let runs and triggers that a restore has held go on; name a trigger as trigger:NAME')
    .option('--all', 'every one of them')
    .action(lazily(async () => (await stuck()).release));
  admin
    .command('record-key <key>')
    .description('say that the effect of a key, such as refund:1042, happened in a run that a restore has lost')
    .option('--output <json>', 'what it returned: JSON, or @file')
    .option('--subject <id>', 'whose data that is')
    .action(lazily(async () => (await stuck()).recordKey));
  admin
    .command('backup <file>')
    .description('write the whole installation to a new file, while it serves')
    .action(lazily(async () => (await import('./backup.js')).backup));
  admin
    .command('verify <file>')
    .description('check that a backup is whole')
    .action(lazily(async () => (await import('./backup.js')).verify));
  admin
    .command('restore <file>')
    .description('make an empty, stopped installation what a backup holds')
    .option('--erasures <dir>', "the old installation's erasure list (default: PREMISE_ERASURES_DIR)")
    .option('--no-erasures', 'do without it, and bring back what was erased after the backup')
    .option('--master-key <file>', "the old installation's (default: PREMISE_MASTER_KEY)")
    .addOption(partitionsOption())
    .action(lazily(async () => (await import('./restore.js')).restore));
  admin
    .command('copy <to>')
    .description('move a stopped installation to an empty NATS server (a URL) or data folder')
    .addOption(partitionsOption())
    .action(lazily(async () => (await import('./copy.js')).copy));
}
