import { existsSync, realpathSync } from 'node:fs';
import { delimiter } from 'node:path';
import type { Env } from '#lib/platform/config.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import { isDefinition, type Definition } from '#lib/sdk/definitions.js';
import type { Credentials } from '#lib/sdk/worker/credentials.js';
import { withReferenced } from '#lib/sdk/worker/referenced.js';
import type { WorkerConfig } from './config.js';
import { mcpServersIn } from './mcp-servers-file.js';
import { importModule } from './typescript-loader.js';

/** The built-in definitions, and those of the user's modules and files. */
export async function loadDefinitions(
  { load, builtInAgents }: Pick<WorkerConfig, 'load' | 'builtInAgents'>,
  env: Env,
  credentials: Credentials,
): Promise<Definition[]> {
  const builtIn = builtInAgents === 'on' ? await import('#lib/agents/built-in.js') : undefined;
  const definitions = builtIn?.builtInDefinitions(env, (name) => credentials.get(name)) ?? [];
  for (const path of load?.split(delimiter).filter(Boolean) ?? []) {
    definitions.push(...((await mcpServersIn(path, env)) ?? (await definitionsIn(path, env))));
  }
  if (definitions.length > 0) return withReferenced(definitions);
  throw new PremiseError('config_invalid', 'the worker has nothing to serve: PREMISE_LOAD names no module');
}

/** The user's modules, as stack traces name them. */
export function modulePaths({ load }: Pick<WorkerConfig, 'load'>): string[] {
  return (load?.split(delimiter) ?? []).filter((path) => existsSync(path)).map((path) => realpathSync(path));
}

async function definitionsIn(path: string, env: Env): Promise<Definition[]> {
  if (!existsSync(path)) throw new PremiseError('config_invalid', `cannot load ${path}: there is no such file`);
  if (/\.(ya?ml|json)$/i.test(path)) return [await (await import('./agent-file.js')).agentIn(path, env)];
  if (/\.py$/i.test(path)) {
    throw new PremiseError('config_invalid', `cannot load ${path} here: serve it with \`python -m premise worker\``);
  }
  let exported: object;
  try {
    exported = await importModule(path);
  } catch (cause) {
    throw new PremiseError('config_invalid', `cannot load ${path}: ${messageOf(cause)}`, { cause });
  }
  const definitions = Object.values(exported).flat().filter(isDefinition);
  if (definitions.length > 0) return definitions;
  throw new PremiseError('config_invalid', `${path} exports no tool, specialist or planner`);
}
