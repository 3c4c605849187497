// The commands that run and administer a team's hub, and that connect this machine's agents to one.

import { defineCommand, type IArgument, type ITopic } from '../../framework/index.ts';
import { DATABASE_FLAGS, HUB_CONNECT_FLAGS, HUB_SERVE_FLAGS } from './flags.ts';

const BACKUP_FILE = { name: 'FILE', description: 'The backup', isRequired: true } as const satisfies IArgument;

const admin = (): Promise<typeof import('./admin.ts')> => import('./admin.ts');

export const HUB_TOPIC: ITopic = {
  name: 'hub',
  summary: 'Share conversations and agents with a team',
  commands: {
    'hub serve': defineCommand({
      summary: 'Run the server where a team shares conversations',
      examples: ['hub serve --public-url https://hub.example.com'],
      suggestFor: ['start', 'up'],
      commonFlags: ['json'],
      flags: HUB_SERVE_FLAGS,
      load: async () => (await import('./serve.ts')).serve,
    }),
    'hub connect': defineCommand({
      summary: "Answer your requests in a hub's project with this folder's agents",
      examples: ['hub connect https://hub.example.com --code CODE'],
      suggestFor: ['pair', 'join'],
      args: { url: { name: 'URL', description: 'The hub. It is needed only to pair' } },
      flags: HUB_CONNECT_FLAGS,
      load: async () => (await import('./connect.ts')).connect,
    }),
    'hub mcp': defineCommand({
      summary: "Serve the connected project's sessions to your own agent, over MCP",
      examples: ['hub mcp'],
      commonFlags: ['project', 'stateRoot'],
      load: async () => (await import('./mcp.ts')).mcp,
    }),
    'hub user': defineCommand({
      summary: 'Make an account or a link that resets its password, or list the accounts',
      examples: ['hub user add someone@example.com --name Someone', 'hub user list'],
      suggestFor: ['users', 'invite'],
      commonFlags: ['json'],
      args: {
        action: {
          name: 'ACTION',
          description: 'add, reset or list',
          choices: ['add', 'reset', 'list'],
          isRequired: true,
        },
        email: { name: 'EMAIL', description: "The account's address" },
      },
      flags: {
        name: { type: 'string', valueHint: 'name', description: "A new account's display name" },
        ...DATABASE_FLAGS,
      },
      load: async () => (await admin()).user,
    }),
    'hub backup': defineCommand({
      summary: "Write the hub's database to a file, even while it serves",
      examples: ['hub backup hub.backup'],
      suggestFor: ['backup'],
      commonFlags: ['json'],
      args: { file: BACKUP_FILE },
      flags: DATABASE_FLAGS,
      load: async () => (await admin()).backup,
    }),
    'hub restore': defineCommand({
      summary: 'Fill a new SQLite or PostgreSQL database from a backup',
      examples: ['hub restore hub.backup --data-dir ../new-hub'],
      commonFlags: ['json'],
      args: { file: BACKUP_FILE },
      flags: DATABASE_FLAGS,
      load: async () => (await admin()).restoreBackup,
    }),
  },
};
