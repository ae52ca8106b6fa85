import { createHash } from 'node:crypto';
import type { CallToolResult, Tool as RemoteTool } from '@modelcontextprotocol/client';
import { compileSchema } from '#lib/contracts/json-schema.js';
import { parseJson } from '#lib/contracts/json.js';
import { limits, NAME_PATTERN } from '#lib/contracts/limits.js';
import { truncate } from '#lib/contracts/text.js';
import { tool, WorkError, type JsonSchema, type Tool } from '#lib/sdk/index.js';
import type { Connection } from './connection.js';
import type { McpServerConfig } from './server-config.js';

export interface McpOutput {
  /** The structured answer, or the text if that is a JSON object or list. */
  data?: unknown;
  /** Any other text. Images, sound and binary files are only named in it. */
  text?: string;
  /** The server says that an effect failed, which does not show that it changed nothing. */
  isError?: true;
}

export type McpTool = Tool<Record<string, unknown>, McpOutput>;

/** One of a server's tools, as one of ours. */
export function remoteTool(server: string, config: McpServerConfig, remote: RemoteTool, link: Connection): McpTool {
  const among = (choice: boolean | readonly string[] = false): boolean =>
    typeof choice === 'boolean' ? choice : choice.includes(remote.name);
  const readOnly = config.readOnly === 'annotated' ? remote.annotations?.readOnlyHint === true : among(config.readOnly);
  // A tool that is named for approval gets it, whatever its server says of it.
  const effect = !readOnly || (Array.isArray(config.approval) && among(config.approval));
  return tool<Record<string, unknown>, McpOutput>({
    name: nameOf(server, remote.name),
    description: truncate(remote.description ?? remote.title ?? '', limits.detailChars),
    input: usableSchema(remote.inputSchema),
    ...(effect && { effect, idempotent: among(config.idempotent), approval: among(config.approval) }),
    async run(input, { signal }) {
      checkSendable(input);
      const result = await link.call(remote, input, signal);
      if (!result.isError) return outputOf(result);
      if (effect) return { ...outputOf(result), isError: true };
      throw new WorkError(`${server}.${remote.name} failed: ${textOf(result)}`, { retry: false });
    },
    close: () => link.close(),
  });
}

/** A name that has to be changed ends in a hash, so that two never become one. */
function nameOf(server: string, remote: string): string {
  const name = `${server}.${remote}`;
  if (NAME_PATTERN.test(name)) return name;
  const hash = createHash('sha256').update(remote).digest('hex').slice(0, 6);
  return `${name.replace(/[^\w.-]/g, '_').slice(0, 57)}-${hash}`;
}

/** The server checks its own input, so what Premise cannot check, such as a pattern that looks ahead, is left to it. */
function usableSchema(given: object): JsonSchema {
  const whole = JSON.stringify(given);
  const loose = JSON.stringify(given, (key, value: unknown) =>
    (key === 'pattern' || key === '$schema') && typeof value === 'string' ? undefined : value,
  );
  for (const text of [whole, loose]) {
    try {
      const schema = JSON.parse(text) as JsonSchema;
      compileSchema(schema);
      return schema;
    } catch {
      continue;
    }
  }
  return { type: 'object', description: `It must meet this schema: ${truncate(whole, limits.detailChars)}` };
}

function checkSendable(input: unknown): void {
  try {
    JSON.stringify(input);
  } catch {
    throw new WorkError('an integer above 2^53 cannot be sent over MCP', { happened: false, retry: false });
  }
}

/** Servers repeat a structured answer as text, which would cost a model twice the tokens. */
function outputOf(result: CallToolResult): McpOutput {
  const text = textOf(result);
  const parsed = jsonIn(text);
  const data = result.structuredContent ?? parsed;
  return { ...(data !== undefined && { data }), ...(parsed === undefined && (text || data === undefined) && { text }) };
}

function jsonIn(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
  } catch {
    return undefined;
  }
}

function textOf({ content }: CallToolResult): string {
  const texts = content.map((block) => {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link') return `[link: ${block.uri}]`;
    if (block.type !== 'resource') return `[${block.type} left out: ${block.mimeType}]`;
    return 'text' in block.resource ? block.resource.text : `[file left out: ${block.resource.uri}]`;
  });
  return texts.join('\n');
}
