import { Option, type Command } from 'commander';
import { lazily } from '../lazily.js';

export function addInit(program: Command): void {
  program
    .command('init')
    .description('write a project with an agent, a test, a Dockerfile and chart values; it overwrites nothing')
    .argument('<dir>', 'its folder, which is made if need be')
    .addOption(
      new Option('--language <language>', 'of its code').choices(['typescript', 'python']).default('typescript'),
    )
    .action(lazily(async () => (await import('./init.js')).init));
}
