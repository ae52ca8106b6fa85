import type { Command } from 'commander';
import { lazily } from '../lazily.js';
import { collect } from '../option-parsers.js';

const TENANT = ['--tenant <name>', "an operator may name any (default: your key's)"] as const;

export function addAccess(program: Command): void {
  const code = (): Promise<typeof import('./commands.js')> => import('./commands.js');
  const keys = program.command('keys').description('make, list and revoke API keys');
  keys
    .command('create')
    .description('make a key, and print it once')
    .argument('<name>', 'whose it is')
    .requiredOption('--role <role>', 'reader, submitter, approver, worker, admin or operator; repeatable', collect)
    .option(...TENANT)
    .option('--expires <time>', 'when it stops working (default: never)')
    .action(lazily(async () => (await code()).create));
  keys
    .command('list')
    .description("list a tenant's keys, oldest first")
    .option(...TENANT)
    .action(lazily(async () => (await code()).list));
  keys
    .command('revoke <id>')
    .description('stop a key from working, for good')
    .option(...TENANT)
    .action(lazily(async () => (await code()).revoke));
  program
    .command('whoami')
    .description('print the tenant, name and roles of the key in PREMISE_API_KEY')
    .action(lazily(async () => (await code()).whoami));
}
