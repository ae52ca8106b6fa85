// An agent in YAML or JSON. Its keys are the options of `agent`, with conditions in place of functions.
import { readFileSync, statSync } from 'node:fs';
import { agent, model, modelFromEnv, type Model, type ModelOptions, type Verdict } from '#lib/agents/index.js';
import { problemWithOptions, type AnyAgent } from '#lib/agents/react/options.js';
import { budgetFileOf } from '#lib/contracts/amounts.js';
import type { Json } from '#lib/contracts/json.js';
import { compileSchema } from '#lib/contracts/json-schema.js';
import { checkSize, limits } from '#lib/contracts/limits.js';
import type { JsonSchema } from '#lib/contracts/plan-file.js';
import type { Env } from '#lib/platform/config.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import { compileCondition } from '#lib/runs/expressions/condition.js';
import { planText } from '#lib/runs/plan-compiler/plan-text.js';
import { Fields, isMapping, withoutSchemaKey } from '#lib/runs/plan-compiler/fields.js';
import { Problem, type Path } from '#lib/runs/plan-compiler/problem.js';
import { readDocument } from '#lib/runs/plan-compiler/read-document.js';
import type { Named, Specialist } from '#lib/sdk/definitions.js';
import { Credentials } from '#lib/sdk/worker/credentials.js';
import { mcpTools } from '#lib/tools/mcp/mcp-tools.js';

/** These mean in a file just what they do in code. */
const PLAIN = ['description', 'slots', 'input', 'output', 'memory', 'maxTurns', 'patience', 'asks', 'reflection'];
const KEYS = [
  ...['name', 'version', 'instructions', 'model', 'tools', 'mcpServers', 'delegates', 'handoffs', 'budget'],
  ...[...PLAIN, 'repeatable', 'checks', 'check'],
];
const MODEL_KEYS = [
  ...['name', 'provider', 'url', 'credential', 'price', 'contextTokens', 'maxOutputTokens'],
  ...['temperature', 'timeoutMs', 'retries', 'stream'],
];

/** An agent whose file has been checked, and whose MCP servers have yet to be asked for their tools. */
interface Written {
  readonly options: AnyAgent;
  readonly mcpServers: Json | undefined;
  readonly delegates: readonly (string | Written)[];
  readonly handoffs: readonly (string | Written)[];
}

export async function agentIn(path: string, env: Env): Promise<Specialist> {
  try {
    checkSize(path, statSync(path).size, limits.jsonPlanBytes);
    const written = readDocument(path, textOf(path), (value) => writtenOf(withoutSchemaKey(value), [], env));
    return await define(written, env).catch((cause: unknown) => {
      throw cause instanceof PremiseError ? new PremiseError(cause.code, `${path}: ${cause.message}`) : cause;
    });
  } catch (cause) {
    const code = cause instanceof PremiseError && cause.code === 'setup_failed' ? cause.code : 'config_invalid';
    throw new PremiseError(code, `cannot load ${messageOf(cause)}`, { cause });
  }
}

function textOf(path: string): string {
  try {
    return planText(readFileSync(path));
  } catch (cause) {
    throw new Error(`${path}: ${messageOf(cause).replace('the plan', 'the file')}`, { cause });
  }
}

async function define({ options, mcpServers, ...others }: Written, env: Env): Promise<Specialist> {
  const named = (list: Written['delegates']): Promise<Named[]> =>
    Promise.all(list.map(async (each) => (typeof each === 'string' ? each : define(each, env))));
  const tools = [...(options.tools ?? []), ...(mcpServers ? await mcpTools(mcpServers as never, env) : [])];
  return agent({ ...options, tools, delegates: await named(others.delegates), handoffs: await named(others.handoffs) });
}

function writtenOf(value: Json, path: Path, env: Env): Written {
  const file = new Fields(value, path, 'the agent', KEYS);
  const [version, checks] = [file.get('version'), file.get('checks') ?? {}];
  if (!isMapping(checks)) throw file.wrong('checks', 'a mapping of tools to conditions');
  const options = {
    ...Object.fromEntries(PLAIN.map((key) => [key, file.get(key) ?? undefined])),
    name: file.requiredText('name'),
    version: typeof version === 'number' ? String(version) : file.text('version'),
    instructions: file.requiredText('instructions'),
    model: modelOf(file, env),
    tools: file.names('tools').map((each) => each.value),
    repeatable: file.names('repeatable').map((each) => each.value),
    budget: file.get('budget') === undefined ? undefined : budgetFileOf(file.budget()),
    check: file.get('check') === undefined ? undefined : checkOf(file.get('check'), file.at('check'), 'input'),
    checks: Object.fromEntries(
      Object.entries(checks).map(([tool, source]) => [tool, checkOf(source, [...file.at('checks'), tool], 'args')]),
    ),
  };
  const problem = problemWithOptions(options);
  if (problem) throw new Problem([...path, ...problem.path], problem.message);
  for (const key of ['input', 'output']) checkSchema(file, key);
  const agents = (key: string): (string | Written)[] =>
    file
      .items(key)
      .map((each) => (typeof each.value === 'string' ? each.value : writtenOf(each.value, each.path, env)));
  return { options, mcpServers: file.get('mcpServers'), delegates: agents('delegates'), handoffs: agents('handoffs') };
}

function checkSchema(file: Fields, key: string): void {
  try {
    compileSchema((file.get(key) ?? {}) as JsonSchema);
  } catch (error) {
    throw new Problem(file.at(key), `in ${key}, ${messageOf(error)}`);
  }
}

/** A condition, or a list of them, over `output` and what it came of. */
function checkOf(
  written: Json | undefined,
  path: Path,
  given: 'input' | 'args',
): (output: unknown, cause: unknown) => Verdict {
  const conditions = [written].flat().map((source) => {
    if (typeof source !== 'string') throw new Problem(path, 'a check is a condition, written as text');
    try {
      return compileCondition(source, { steps: new Set(), output: true, names: given === 'args' ? ['args'] : [] });
    } catch (error) {
      throw new Problem(path, `in the check, ${messageOf(error)}`);
    }
  });
  return (output, cause) => {
    const names = { args: cause as Json };
    const scope = { input: cause as Json, output: output as Json, names, files: [], nowMs: Date.now() };
    for (const condition of conditions) {
      const verdict = condition.test({ ...scope, stepOutput: () => undefined });
      if (!verdict.ok) return `${condition.source} could not be checked: ${verdict.error}`;
      if (!verdict.value) return `${condition.source} is false`;
    }
    return true;
  };
}

/** It is laid over the environment's model, unless it has a server of its own: the key goes to no other. */
function modelOf(file: Fields, env: Env): Model | undefined {
  const written = file.get('model');
  if (written === undefined) return undefined;
  const mapping = typeof written === 'string' ? { name: written } : written;
  const fields = new Fields(mapping, file.at('model'), 'the model', MODEL_KEYS);
  const [name, credential] = [fields.text('name'), fields.text('credential')];
  const own = Object.fromEntries(
    fields.keys().flatMap((key) => (key === 'credential' ? [] : [[key, fields.get(key)]])),
  );
  try {
    const key = credential && { key: Credentials.fromEnv(env).get(credential) };
    if (own.url ?? own.provider) return model({ ...own, ...key } as ModelOptions);
    const isOther = name !== undefined && name !== env.PREMISE_MODEL;
    const usual = modelFromEnv(isOther ? { ...env, PREMISE_MODEL: name, PREMISE_MODEL_PRICE: '' } : env);
    const room = own.contextTokens !== undefined && !env.PREMISE_MODEL_OUTPUT_TOKENS && { maxOutputTokens: undefined };
    return usual && model({ ...usual, ...room, ...own, ...key });
  } catch (error) {
    throw new Problem(file.at('model'), messageOf(error));
  }
}
