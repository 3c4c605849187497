import type { IFlags, IValues } from '../../framework/index.ts';
import { providerFlag, ruleFlags, STARTUP_FLAGS } from '../flags.ts';

export const DATABASE_FLAGS = {
  dataDir: {
    type: 'string',
    valueHint: 'dir',
    description:
      "The private folder of the hub's SQLite database. Unless set, hub/ in --state-root or beside the projects' state roots",
  },
  databaseUrl: {
    type: 'string',
    valueHint: 'url',
    description: 'A PostgreSQL database instead. Or set JG_AGENT_HQ_HUB_DATABASE_URL',
  },
} as const satisfies IFlags;
export type IDatabaseValues = IValues<typeof DATABASE_FLAGS>;

export const HUB_SERVE_FLAGS = {
  port: { type: 'integer', valueHint: 'port', description: '8787 unless set, and 0 for any that is free' },
  host: {
    type: 'string',
    valueHint: 'address',
    description: 'Where to listen. 127.0.0.1 unless set',
    suggestFor: ['bind', 'listen'],
  },
  publicUrl: {
    type: 'string',
    valueHint: 'url',
    description: 'Where people reach it, such as https://hub.example.com',
  },
  ...DATABASE_FLAGS,
  smtpUrl: {
    type: 'string',
    valueHint: 'url',
    description: 'Turns on sign-up and password reset by mail. Or set JG_AGENT_HQ_HUB_SMTP_URL',
  },
  mailFrom: { type: 'string', valueHint: 'address', description: 'The sender of that mail' },
  noSignUp: { type: 'boolean', description: 'Use mail only to reset passwords' },
  turnstileSiteKey: {
    type: 'string',
    valueHint: 'key',
    description: 'Puts a Turnstile check before each mail. Its secret is JG_AGENT_HQ_HUB_TURNSTILE_SECRET',
  },
  clientIpHeader: {
    type: 'string',
    valueHint: 'name',
    description: "The header in which your proxy gives the client's address",
  },
  rateLimit: {
    type: 'number',
    valueHint: 'count',
    description: 'Requests a minute from one account or address. 6000 unless set, and 0 for no limit',
  },
} as const satisfies IFlags;
export type IHubServeValues = IValues<typeof HUB_SERVE_FLAGS>;

export const HUB_CONNECT_FLAGS = {
  code: { type: 'string', valueHint: 'code', description: "The pairing code from the hub's page" },
  project: { type: 'string', valueHint: 'id|title', description: 'The project, if you have several' },
  deviceName: {
    type: 'string',
    valueHint: 'name',
    description: "How the page names this device. The machine's name unless set",
  },
  provider: { ...providerFlag('Offer this agent. All that are ready, unless set'), isRepeatable: true },
  permissionMode: STARTUP_FLAGS.permissionMode,
  sandbox: STARTUP_FLAGS.sandbox,
  ...ruleFlags("in the hub's requests"),
  reset: { type: 'boolean', description: 'Forget the providers, modes and rules that earlier starts were given' },
  uploadLocalTurns: { type: 'boolean', description: "Also share the turns that you run here in the hub's threads" },
} as const satisfies IFlags;
export type IHubConnectValues = IValues<typeof HUB_CONNECT_FLAGS>;
