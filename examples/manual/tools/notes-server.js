// An MCP server with one tool, on standard input and output.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const notes = ['pumps.md: The pump in hall B leaks when it is cold.', 'doors.md: The front door locks at six.'];

serveStdio(() => {
  const server = new McpServer({ name: 'notes', version: '1' });
  const described = { description: 'Finds the notes that hold a word.', inputSchema: z.object({ word: z.string() }) };
  server.registerTool('search', described, ({ word }) => ({
    content: [{ type: 'text', text: notes.filter((note) => note.includes(word)).join('\n') }],
  }));
  return server;
});
