import { mcpTools } from 'premise/tools';

export const tools = await mcpTools({ notes: { command: 'node', args: ['examples/manual/tools/notes-server.js'] } });
