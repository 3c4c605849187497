// The commands that offer this controller's agents to other programs, over ACP and MCP on the standard streams.

import { defineCommand, type ITopic } from '../../framework/index.ts';
import { ACP_SERVE_FLAGS, MCP_SERVE_FLAGS } from './flags.ts';

export const PROTOCOL_TOPIC: ITopic = {
  name: 'protocol',
  summary: 'Let an ACP editor or an MCP client drive your agents',
  details: 'The editor or the client starts these commands, and speaks to them on standard input and output.',
  commands: {
    'acp serve': defineCommand({
      summary: 'Act as the agent of an editor, over ACP',
      details: 'Each session is a thread, in the project of the folder that the editor names.',
      examples: ['acp serve', 'acp serve --provider claude --permission-mode acceptEdits'],
      suggestFor: ['editor', 'zed'],
      commonFlags: ['project', 'stateRoot', 'workspaceRoot'],
      flags: ACP_SERVE_FLAGS,
      load: async () => (await import('./acp-serve.ts')).acpServe,
    }),
    'mcp serve': defineCommand({
      summary: 'Let an MCP client start, follow and stop agents',
      details:
        'Its threads have only the rights that these flags give, and it cannot answer an approval. In a Git repository they have checkpoints by default.',
      examples: [
        'mcp serve',
        "mcp serve --provider codex --sandbox workspace-write --worktree --deny 'command:git push'",
      ],
      commonFlags: ['project', 'stateRoot', 'workspaceRoot'],
      flags: MCP_SERVE_FLAGS,
      load: async () => (await import('./mcp-serve.ts')).mcpServe,
    }),
  },
};
