// The commands and their options. Each command's code is loaded only when it runs, which keeps `--help` quick.
import { Argument, Command, Option } from 'commander';
import { DEFAULT_GRPC_PORT, DEFAULT_HTTP_PORTS } from '#lib/platform/address.js';
import { addAccess } from './access/program.js';
import { addOperations } from './admin/program.js';
import { addBeliefs } from './beliefs/program.js';
import { addChain } from './chain/program.js';
import { addEvals } from './evals/program.js';
import { addInit } from './init/program.js';
import { lazily } from './lazily.js';
import { addMemory } from './memory/program.js';
import { addForecast, addSweep } from './quant/forecast-program.js';
import { addAnomalies, addEffect, addLife } from './quant/causal-program.js';
import { collect, collectHost, whole } from './option-parsers.js';
import { manifest } from './package-info.js';
import { addSolve } from './pddl/program.js';

const RUN_STATUSES = ['running', 'waiting', 'succeeded', 'failed', 'abandoned', 'cancelled'];

function loadOption(): Option {
  return new Option(
    '--load <module>',
    "also serve what this .js, .ts or .py module has, or this file's agent or mcpServers; repeatable",
  ).argParser(collect);
}

function allowHostOption(): Option {
  return new Option('--allow-host <host:port>', 'let http.get and http.post reach it; repeatable').argParser(
    collectHost,
  );
}

export function buildProgram(): Command {
  const program = new Command('premise')
    .description('A backend for agents that act: what rested on a fallen premise never runs.')
    .version(manifest.version)
    .option('--json', 'print only JSON on standard output')
    .option('--server <host:port>', 'the gateway to use (default: PREMISE_SERVER, a running one, or an embedded one)')
    .option('--data <dir>', "the embedded server's folder (default: PREMISE_DATA, or .premise)")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => undefined })
    .exitOverride();
  addInit(program);
  addRun(program);
  addRuns(program);
  addPlan(program);
  addAsks(program);
  addTriggers(program);
  addMemory(program);
  addBeliefs(program);
  addForecast(program);
  addSweep(program);
  addChain(program);
  addEffect(program);
  addAnomalies(program);
  addLife(program);
  addEvals(program, () => [loadOption(), allowHostOption()]);
  addSolve(program);
  addServers(program);
  addAccess(program);
  addUpkeep(program);
  return program;
}

function addRun(program: Command): void {
  program
    .command('run')
    .description('run an agent or a plan file, and print the run once it ends')
    .argument('<agent-or-file>', 'the name of an agent, or a plan or an agent in YAML or JSON')
    .argument('[files...]', 'more files after --file, as from a shell pattern')
    .option('--input <json>', 'JSON, or @file')
    .option('--file <path>', 'a file for the run; repeatable', collect)
    .option('--id <key>', 'the same command with the same key gives the same run')
    .option('--subject <id>', 'whose data the run is about')
    .option('--priority <n>', 'from -100 to 100; higher goes first', whole(-100, 100))
    .option('--deadline-ms <n>', 'fail the run if it takes longer', whole(1, Number.MAX_SAFE_INTEGER))
    .option('--budget <json>', 'the most that it may use, as in {"usd": 1}; also tokens, steps, depth, concurrency')
    .option('--detach', 'print the run at once, and leave it running')
    .addOption(loadOption())
    .addOption(allowHostOption())
    .action(lazily(async () => (await import('./commands/run.js')).run));
}

function addPlan(program: Command): void {
  program
    .command('plan')
    .description('plan a research task, and do none of it')
    .argument('<task>', 'the task, in quotes')
    .option('--scope <name>', 'the memory that holds earlier work')
    .action(lazily(async () => (await import('./commands/plan.js')).plan));
}

function addRuns(program: Command): void {
  const code = (): Promise<typeof import('./commands/runs.js')> => import('./commands/runs.js');
  const runs = program.command('runs').description('look at runs, and act on them');
  runs
    .command('list')
    .description('list runs, newest first')
    .addOption(new Option('--status <status>', 'only these').choices(RUN_STATUSES))
    .option('--agent <name>', "only this agent's")
    .option('--flagged', 'only those that acted on something that has since been withdrawn')
    .option('--limit <n>', 'at most this many', whole(1, Number.MAX_SAFE_INTEGER), 50)
    .action(lazily(async () => (await code()).list));
  runs
    .command('show <id>')
    .description('print a run as it is now')
    .action(lazily(async () => (await code()).show));
  runs
    .command('wait <id>')
    .description('print a run once it ends; exit 0 only if it succeeded')
    .addOption(loadOption())
    .addOption(allowHostOption())
    .action(lazily(async () => (await code()).wait));
  runs
    .command('watch <id>')
    .description("print a run's events, one to a line, until it ends")
    .option('--after <number>', 'resume after this event', whole(0, Number.MAX_SAFE_INTEGER))
    .addOption(loadOption())
    .addOption(allowHostOption())
    .action(lazily(async () => (await code()).watch));
  runs
    .command('cancel <id>')
    .description('cancel a run')
    .action(lazily(async () => (await code()).cancel));
  runs
    .command('settle <id> <step>')
    .description("say whether a step's effect, whose outcome is unknown, happened")
    .addOption(new Option('--happened <answer>', 'whether it did').choices(['true', 'false']).makeOptionMandatory())
    .option('--output <json>', 'what it returned: JSON, or @file')
    .option('--effect <id>', 'which one, if the step has several', whole(1, 2 ** 32 - 1))
    .action(lazily(async () => (await code()).settle));
  runs
    .command('observe <id> <name>')
    .description('tell a run something from outside, and have it check its assumptions')
    .requiredOption('--value <json>', 'what expressions read as observations.NAME: JSON, or @file')
    .action(lazily(async () => (await code()).observe));
  runs
    .command('fork <id> <step>')
    .description('run an ended run again from a step, without repeating its effects')
    .option('--input <json>', 'other input: JSON, or @file')
    .option('--plan <file>', 'another plan')
    .option('--latest', 'use the versions that workers offer now')
    .option('--id <key>', 'the same command with the same key gives the same fork')
    .option('--detach', 'print the fork at once, and leave it running')
    .addOption(loadOption())
    .addOption(allowHostOption())
    .action(lazily(async () => (await code()).fork));
}

function addAsks(program: Command): void {
  const code = (): Promise<typeof import('./commands/asks.js')> => import('./commands/asks.js');
  const closing = (parent: Command, name: string, description: string): Command =>
    parent
      .command(`${name} <id>`)
      .description(description)
      .option('--by <name>', 'who answers (default: your user name)')
      .option('--reason <text>', 'why');
  const group = (kind: 'approval' | 'question', description: string): Command => {
    const asks = program.command(`${kind}s`).description(description);
    asks
      .command('list')
      .description('list the open ones, oldest first')
      .option('--run <id>', "only this run's")
      .option('--limit <n>', 'at most this many', whole(1, 2 ** 32), 10_000)
      .action(lazily(async () => (await code()).list(kind)));
    asks
      .command('show <id>')
      .description('print one in full')
      .action(lazily(async () => (await code()).show));
    closing(asks, 'deny', 'say no').action(lazily(async () => (await code()).deny));
    return asks;
  };
  closing(group('approval', 'see and answer the calls that wait for a person'), 'approve', 'let the call be made, once')
    .option('--input <json>', 'make it with these arguments instead: JSON, or @file')
    .action(lazily(async () => (await code()).approve));
  closing(group('question', 'see and answer the questions that runs have'), 'answer', 'answer it')
    .option('--value <json>', 'JSON, or @file')
    .option('--text <text>', 'plain text')
    .action(lazily(async () => (await code()).answer));
}

function addTriggers(program: Command): void {
  const code = (): Promise<typeof import('./commands/triggers.js')> => import('./commands/triggers.js');
  const triggers = program
    .command('triggers')
    .description('start runs on a schedule, from a webhook, or for new memories and changed beliefs');
  triggers
    .command('put <file>')
    .description('make or replace a trigger, from a file in YAML or JSON')
    .option('--secret-file <path>', "a webhook's secret (default: the one it has, or a new one that is printed once)")
    .addOption(loadOption())
    .action(lazily(async () => (await code()).put));
  triggers
    .command('list')
    .description('list triggers, with their next and last firings')
    .action(lazily(async () => (await code()).list));
  triggers
    .command('show <name>')
    .description('print a trigger and its latest firings')
    .action(lazily(async () => (await code()).show));
  triggers
    .command('pause <name>')
    .description("drop a trigger's events until it is resumed")
    .action(lazily(async () => (await code()).pause));
  triggers
    .command('resume <name>')
    .description('let a paused trigger fire again')
    .action(lazily(async () => (await code()).resume));
  triggers
    .command('delete <name>')
    .description('delete a trigger; its runs go on')
    .action(lazily(async () => (await code()).remove));
}

function addServers(program: Command): void {
  program
    .command('dev')
    .description('run every service in this process, on embedded NATS and Postgres, until stopped')
    .option('--port <n>', 'the gRPC port; 0 takes a free one', whole(0, 65_535), DEFAULT_GRPC_PORT)
    .option(
      '--http-port <n>',
      'the port of the HTTP API, /mcp, webhooks, /readyz and /metrics',
      whole(0, 65_535),
      DEFAULT_HTTP_PORTS.gateway,
    )
    .addOption(loadOption())
    .addOption(allowHostOption())
    .action(lazily(async () => (await import('./commands/dev.js')).dev));
  program
    .command('serve')
    .description('run one service as this process, configured by environment variables')
    .addArgument(new Argument('<service>').choices(Object.keys(DEFAULT_HTTP_PORTS)))
    .addOption(loadOption())
    .addOption(allowHostOption())
    .action(lazily(async () => (await import('./commands/serve.js')).serve));
  program
    .command('worker')
    .description('serve your tools and agents through a gateway, with the key in PREMISE_API_KEY, until stopped')
    .argument('[modules...]', 'modules, or files of an agent or of mcpServers (default: PREMISE_LOAD)')
    .option('--slots <n>', 'work orders at once, for each definition (default: PREMISE_SLOTS, or 64)', whole(1, 10_000))
    .addOption(allowHostOption())
    .action(lazily(async () => (await import('./commands/worker.js')).worker));
  program
    .command('mcp')
    .description(
      "serve MCP to an editor, on standard input and output; without --data, it uses your user's data folder",
    )
    .option('--scope <name>', 'the memory scope of calls that name none (default: "default")')
    .option('--workspace <name>', 'the belief workspace of calls that name none (default: one for this folder)')
    .option('--reporter <name>', 'the name under which its results are reported (default: "mcp:" and the editor\'s)')
    .option(
      '--expose <name>',
      "list a worker's tool or agent under its own name, which may end in *; repeatable",
      collect,
    )
    .option('--http-port <n>', "the console's port (default: 7442, or any free one if that is taken)", whole(0, 65_535))
    .option('--no-console', 'do not serve the console')
    .option('--idle-ms <n>', 'let go of the server after this long without a call', whole(1, 2 ** 31 - 1), 600_000)
    .addOption(loadOption())
    .addOption(allowHostOption())
    .action(lazily(async () => (await import('./commands/mcp.js')).mcp));
  program
    .command('demo')
    .description('run three built-in agents on a server that is thrown away afterwards')
    .action(lazily(async () => (await import('./commands/demo.js')).demo));
}

function addUpkeep(program: Command): void {
  const agents = program.command('agents').description('the planners, specialists and tools that workers offer');
  agents
    .command('list', { isDefault: true })
    .description('list them, as `premise agents` does')
    .addOption(loadOption())
    .action(lazily(async () => (await import('./commands/admin.js')).agents));
  agents
    .command('remove <name>')
    .description('forget one that a worker has offered through the gateway')
    .action(lazily(async () => (await import('./commands/admin.js')).removeAgent));
  const admin = program.command('admin').description('look after the stores, and work that is stuck');
  admin
    .command('migrate')
    .description('make or update the stores that PREMISE_NATS_URL and PREMISE_POSTGRES_URL name, and serve nothing')
    .action(lazily(async () => (await import('./commands/migrate.js')).migrate));
  admin
    .command('rebuild')
    .description('build the database again from the log, while it serves')
    .action(lazily(async () => (await import('./commands/admin.js')).rebuild));
  addOperations(admin, loadOption);
  program
    .command('doctor')
    .description('check this setup, without starting or changing anything')
    .action(lazily(async () => (await import('./commands/doctor.js')).doctor));
}
