import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { createMcpHandler, type McpHttpHandler } from '@modelcontextprotocol/server';
import { createMcpServer, mcpDefaults } from '#lib/mcp/server.js';
import type { McpDefaults } from '#lib/mcp/tool-group.js';
import { messageOf } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import type { Page } from '#lib/platform/ops-server.js';
import { Client } from '#lib/sdk/index.js';

/** JSON-RPC's first code for a server's own errors. */
const SERVER_ERROR = -32_000;

/** MCP over Streamable HTTP. It keeps no sessions, so any replica can answer any request. */
export class McpEndpoint {
  private readonly client: Client;
  private readonly handler: McpHttpHandler;

  /** `server` is this gateway's own gRPC address. */
  constructor(server: string, logger: Logger) {
    this.client = new Client({ server, tls: false, apiKey: '' });
    this.handler = createMcpHandler(
      ({ requestInfo }) => {
        const client = this.client.withKey(requestInfo?.headers.get('authorization')?.replace(/^Bearer +/i, '') ?? '');
        return createMcpServer((work) => work(client), defaultsOf(requestInfo?.url ?? ''));
      },
      // Its message may quote the request.
      { onerror: ({ name }) => logger.debug({ error: name }, 'an MCP request failed') },
    );
  }

  async serve(request: IncomingMessage, closed: AbortSignal): Promise<Page> {
    const { method = 'GET', url = '', headers } = request;
    if (method !== 'POST') return { ...refusal(405, 'use POST'), headers: { allow: 'POST' } };
    try {
      defaultsOf(url);
    } catch (error) {
      return refusal(400, messageOf(error));
    }
    const response = await this.handler.fetch(
      new Request(urlOf(url), {
        ...{ method, signal: closed, duplex: 'half' },
        headers: Object.entries(headers).map(([name, value]) => [name, String(value)]),
        // A body that is past the limit is dropped, and the connection is left open for the answer.
        body: request.iterator({ destroyOnReturn: false }),
      }),
    );
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      type: response.headers.get('content-type') ?? undefined,
      body: response.body ? Readable.fromWeb(response.body) : '',
    };
  }

  async close(): Promise<void> {
    this.client.close();
    await this.handler.close();
  }
}

function urlOf(url: string): URL {
  return new URL(url, 'http://localhost');
}

function defaultsOf(url: string): McpDefaults {
  const { searchParams } = urlOf(url);
  return mcpDefaults({ ...Object.fromEntries(searchParams), expose: searchParams.getAll('expose') });
}

function refusal(status: number, message: string): Page {
  const body = JSON.stringify({ jsonrpc: '2.0', error: { code: SERVER_ERROR, message }, id: null });
  return { status, body, type: 'application/json' };
}
