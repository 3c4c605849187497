import type { IFlags, IValues } from '../../framework/index.ts';
import { ruleFlags } from '../flags.ts';

export const CLI_PATH_FLAGS = {
  claudePath: { type: 'string', valueHint: 'file', description: 'The claude executable, if not the one on PATH' },
  codexPath: { type: 'string', valueHint: 'file', description: 'The codex executable, if not the one on PATH' },
} as const satisfies IFlags;
export type ICliPathValues = IValues<typeof CLI_PATH_FLAGS>;

export const SERVE_FLAGS = {
  workspaceRoot: {
    type: 'string',
    valueHint: 'dir',
    isRepeatable: true,
    description: 'Allow agents here. The project unless set',
  },
  ...CLI_PATH_FLAGS,
  http: {
    type: 'integer',
    valueHint: 'port',
    description: 'Also serve the HTTP API and the dashboard on loopback. 0 picks a port',
    suggestFor: ['port'],
  },
  warm: {
    type: 'string',
    valueHint: 'provider',
    isRepeatable: true,
    description: 'Keep a spare claude started, so that a new thread begins at once',
    completes: 'provider',
  },
  acpAgent: {
    type: 'string',
    valueHint: 'name=command',
    isRepeatable: true,
    description: 'Add a provider that speaks the Agent Client Protocol',
  },
  codexTransport: {
    type: 'string',
    choices: ['stdio', 'daemon'],
    description: 'Run Codex threads in a private child process (the default) or in the shared daemon',
  },
  ...ruleFlags('in every thread'),
  codexExtraSkillRoot: {
    type: 'string',
    valueHint: 'dir',
    isRepeatable: true,
    description: 'A folder of skills for every new Codex thread',
  },
  claudeAdditionalDirectory: {
    type: 'string',
    valueHint: 'dir',
    isRepeatable: true,
    description: 'A folder whose files and skills every Claude thread may use',
  },
  claudeParkAfter: {
    type: 'number',
    valueHint: 'seconds',
    description: "End an idle Claude thread's process after this long, 3600 unless set",
  },
  providerTimeout: {
    type: 'number',
    valueHint: 'seconds',
    description: 'How long an agent has to start, or to confirm a request, 30 unless set',
  },
  coordinationRoot: {
    type: 'string',
    valueHint: 'dir',
    description: 'Where the lock for writing plans is, if not in the state root',
  },
  journalEvents: { type: 'integer', description: 'How many events the journal keeps, 200000 unless set' },
  noAgentTools: { type: 'boolean', description: 'Do not give agents the tools with which they delegate' },
  idleExit: { type: 'number', valueHint: 'seconds', description: 'Stop after this long with no work and no client' },
} as const satisfies IFlags;
export type IServeValues = IValues<typeof SERVE_FLAGS>;

export const UI_FLAGS = {
  port: {
    type: 'string',
    valueHint: 'port',
    isRepeatable: true,
    description: 'The last one used, or any that is free, unless set',
  },
  noOpen: { type: 'boolean', description: 'Only print the link' },
  origin: {
    type: 'string',
    valueHint: 'url',
    description: 'Also serve paired devices at this https address of your proxy or tunnel, from now on',
  },
  noOrigin: { type: 'boolean', description: 'No longer serve devices' },
  qr: { type: 'boolean', description: 'Print a code that pairs one device', suggestFor: ['pair', 'phone'] },
  listen: {
    type: 'string',
    valueHint: 'address',
    description: 'With --origin, also listen here, for a proxy on another host',
    suggestFor: ['host', 'bind'],
  },
  foreground: { type: 'boolean', description: 'Run the server in this process, as under a service manager' },
  idleExit: {
    type: 'number',
    valueHint: 'seconds',
    description: 'With --foreground and no origin, stop after this long with no page',
  },
  stop: { type: 'boolean', description: 'Stop the server. The controllers go on' },
} as const satisfies IFlags;
export type IUiValues = IValues<typeof UI_FLAGS>;
