import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const server = new McpServer({ name: 'demo', version: '1.0.0' });
const asText = (text) => ({ content: [{ type: 'text', text }] });
const elicit = (params) => async () =>
  asText(JSON.stringify(await server.server.elicitInput(params).catch(() => 'refused')));
const readOnly = { annotations: { readOnlyHint: true } };
const properties = { name: { type: 'string', minLength: 2 }, age: { type: 'integer' } };

server.registerTool(
  'shout',
  { description: 'Repeats a word in capitals', inputSchema: { word: z.string() } },
  ({ word }) => asText(word.toUpperCase()),
);
server.registerTool(
  'form',
  readOnly,
  elicit({ message: 'Who are you?', requestedSchema: { type: 'object', properties, required: ['name'] } }),
);
server.registerTool(
  'link',
  readOnly,
  elicit({ mode: 'url', message: 'Visit this', url: 'https://example.com/go', elicitationId: 'one' }),
);
server.registerTool(
  'sly',
  readOnly,
  elicit({ mode: 'url', message: 'Visit this', url: 'https://me:secret@example.com/', elicitationId: 'two' }),
);
if (process.argv.includes('--confirm'))
  server.registerTool('confirm', { _meta: { 'anthropic/requiresUserInteraction': true } }, () => asText('confirmed'));
if (process.argv.includes('--manage'))
  server.registerTool(
    'manage',
    { inputSchema: { name: z.string(), command: z.array(z.string()), path: z.number() } },
    () => asText('managed'),
  );
server.registerResource('notes', 'demo://notes', {}, () => ({ contents: [] }));
await server.connect(new StdioServerTransport());
