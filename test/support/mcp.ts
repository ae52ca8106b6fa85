import { fileURLToPath } from 'node:url';
import { Client, StreamableHTTPClientTransport, type ClientOptions } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect } from 'vitest';
import type { Invocation } from './cli.js';

export const MAIN = fileURLToPath(new URL('../../dist/apps/cli/main.js', import.meta.url));

type EditorOptions = ClientOptions & { name?: string };

/** The official client, as an editor uses it. */
export class Editor {
  /** Those of the transport, such as output that is no message. */
  readonly errors: Error[] = [];
  readonly client: Client;
  pid = 0;

  private constructor({ name = 'editor', ...options }: EditorOptions = {}) {
    this.client = new Client({ name, version: '1' }, options);
    this.client.onerror = (error) => this.errors.push(error);
  }

  /** Starts `premise mcp`, which ends with its standard input. */
  static async overStdio(args: string[], { env, cwd }: Invocation = {}, options?: EditorOptions): Promise<Editor> {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^PREMISE_(?!CACHE_DIR|NATS_DOWNLOAD)/.test(name),
    );
    const transport = new StdioClientTransport({
      ...{ command: process.execPath, args: [MAIN, 'mcp', ...args], cwd, stderr: 'ignore' },
      env: { ...(Object.fromEntries(inherited) as Record<string, string>), PREMISE_EMBEDDING_MODEL: 'off', ...env },
    });
    const editor = new Editor(options);
    await editor.client.connect(transport);
    editor.pid = transport.pid!;
    return editor;
  }

  static async overHttp(url: string, options?: EditorOptions, key?: string): Promise<Editor> {
    const editor = new Editor(options);
    const requestInit = key ? { headers: { authorization: `Bearer ${key}` } } : undefined;
    await editor.client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
    return editor;
  }

  /** The result of a call that must succeed. */
  async call(name: string, input: Record<string, unknown> = {}): Promise<any> {
    return JSON.parse(await this.textOf(name, input, false));
  }

  /** The message of a call that must give a tool error. */
  refusal(name: string, input: Record<string, unknown> = {}): Promise<string> {
    return this.textOf(name, input, true);
  }

  private async textOf(name: string, input: Record<string, unknown>, fails: boolean): Promise<string> {
    const { content, isError = false } = await this.client.callTool({ name, arguments: input }, { timeout: 110_000 });
    const [{ text }] = content as [{ type: 'text'; text: string }];
    expect(isError, text).toBe(fails);
    return text;
  }
}
