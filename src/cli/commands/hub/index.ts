import type { ICliCommand, IFlag, IPositional } from '../../framework/command.ts';
import { SETTING_FLAGS } from '../flags.ts';
import { ruleFlags } from '../rule-flags.ts';

function text(valueHint: string, description: string): IFlag {
  return { type: 'string', valueHint, description };
}

const DATABASE_FLAGS: Record<string, IFlag> = {
  'data-dir': text('dir', "The private folder of the hub's SQLite database"),
  'database-url': text('url', 'A PostgreSQL database instead. Or set JG_AGENT_HQ_HUB_DATABASE_URL'),
};
const FILE: IPositional = { name: 'FILE', description: 'The backup', isRequired: true };

const admin = () => import('./admin.ts');

export const HUB_COMMANDS: Record<string, ICliCommand> = {
  'hub serve': {
    summary: 'Run the server where a team shares conversations',
    flags: {
      port: { type: 'number', valueHint: 'port', description: '8787 unless set, and 0 for any that is free' },
      host: text('address', 'Where to listen. 127.0.0.1 unless set'),
      'public-url': text('url', 'Where people reach it, such as https://hub.example.com'),
      ...DATABASE_FLAGS,
      'smtp-url': text('url', 'Turns on sign-up and password reset by mail. Or set JG_AGENT_HQ_HUB_SMTP_URL'),
      'mail-from': text('address', 'The sender of that mail'),
      'no-sign-up': { type: 'boolean', description: 'Use mail only to reset passwords' },
      'turnstile-site-key': text(
        'key',
        'Puts a Turnstile check before each mail. Its secret is JG_AGENT_HQ_HUB_TURNSTILE_SECRET',
      ),
      'client-ip-header': text('name', "The header in which your proxy gives the client's address"),
      'rate-limit': {
        type: 'number',
        valueHint: 'count',
        description: 'Requests a minute from one account or address. 6000 unless set, and 0 for no limit',
      },
    },
    load: async () => (await import('./serve.ts')).serve,
  },
  'hub connect': {
    summary: "Answer your requests in a hub's project with this folder's agents",
    positionals: [{ name: 'URL', description: 'The hub. Needed only to pair' }],
    flags: {
      code: text('code', 'The pairing code from the page'),
      project: text('id|title', 'The project, if you have several'),
      'device-name': text('name', "How the page names this device. The machine's name unless set"),
      provider: { ...text('id', 'Offer this agent. All that are ready, unless set'), isRepeatable: true },
      'permission-mode': SETTING_FLAGS['permission-mode'] as IFlag,
      sandbox: SETTING_FLAGS.sandbox as IFlag,
      ...ruleFlags("in the hub's requests"),
      reset: { type: 'boolean', description: 'Forget the providers, modes and rules that earlier starts were given' },
      'upload-local-turns': {
        type: 'boolean',
        description: "Also share the turns that you run here in the hub's threads",
      },
    },
    load: async () => (await import('./connect.ts')).connect,
  },
  'hub mcp': {
    summary: "Serve the connected project's sessions to your own agent, over MCP",
    load: async () => (await import('./mcp.ts')).mcp,
  },
  'hub user': {
    summary: 'Make an account or a link that resets its password, or list the accounts',
    positionals: [
      { name: 'ACTION', description: 'add, reset or list', isRequired: true },
      { name: 'EMAIL', description: "The account's address" },
    ],
    flags: { name: text('name', "A new account's display name"), ...DATABASE_FLAGS },
    load: async () => (await admin()).user,
  },
  'hub backup': {
    summary: "Write the hub's database to a file, even while it serves",
    positionals: [FILE],
    flags: DATABASE_FLAGS,
    load: async () => (await admin()).backup,
  },
  'hub restore': {
    summary: 'Fill a new database, of either kind, from a backup',
    positionals: [FILE],
    flags: DATABASE_FLAGS,
    load: async () => (await admin()).restoreBackup,
  },
};
