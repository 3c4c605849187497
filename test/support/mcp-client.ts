import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { FORMS } from './world.ts';

/** The MCP SDK's client, on an `mcp serve` of its own. It checks each structured result against the tool's schema. */
export async function mcpClient(world, flags = [], form = world.form) {
  const [command, ...args] = [...FORMS[form], 'mcp', 'serve', ...flags];
  const client = new Client({ name: 'test', version: '1.0.0' });
  await client.connect(new StdioClientTransport({ command, args, cwd: world.workspaceRoot, env: world.env }));
  const { tools } = await client.listTools();
  const raw = (name, input = {}, options = {}) => client.callTool({ name, arguments: input }, undefined, options);
  return {
    tools,
    raw,
    /** The result of a call that must not be an error. */
    async call(name, input, options) {
      const { isError, content, structuredContent } = await raw(name, input, options);
      if (isError) throw new Error(content[0].text);
      return structuredContent;
    },
    /** The text of a call that must be an error. */
    async refusal(name, input) {
      const { isError, content } = await raw(name, input);
      if (!isError) throw new Error(`Expected an error, and got ${content[0].text}`);
      return content[0].text;
    },
    close: () => client.close(),
    [Symbol.asyncDispose]: () => client.close(),
  };
}
