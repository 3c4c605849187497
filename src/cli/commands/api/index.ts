// The commands that mirror a request one to one, and those that only programs run. A new request becomes a command
// here by itself, with its fields as flags.

import { defineCommand, type ICommand, type ITopic } from '../../framework/index.ts';
import { PLAN_READ_COMMANDS } from '../plan/index.ts';
import { describeRequests } from './manifest.ts' with { type: 'macro' };
import type { IManifestEntry } from './manifest.ts';

/** The requests whose fields do not fit flags, or that only the product itself sends. `request` can send any of them. */
const UNMIRRORED_KINDS: readonly string[] = [
  'action',
  'plan',
  'collaboration',
  'agent-tool',
  'upload',
  'http-open',
  'job-start',
  'batch-preview',
];

const GUESSES: Partial<Record<string, readonly string[]>> = {
  account: ['whoami'],
  models: ['model'],
};

function mirror(entry: IManifestEntry): ICommand {
  const { kind, summary, example, args, flags } = entry;
  return {
    summary,
    examples: [example],
    suggestFor: GUESSES[kind] ?? [],
    args,
    flags,
    load: async () => (await import('./read.ts')).requestRunner(entry),
  };
}

const PROGRAM_COMMANDS: ITopic['commands'] = {
  request: defineCommand({
    summary: 'Send one JSON request, read from standard input',
    details: 'It starts no controller.',
    examples: ['request < status.json'],
    suggestFor: ['raw', 'rpc', 'call'],
    commonFlags: ['project', 'stateRoot', 'json'],
    load: async () => (await import('./request.ts')).request,
  }),
  'agent-bridge': defineCommand({
    summary: 'Serve the agent tools over MCP',
    details: "The controller starts it for an agent's session.",
    examples: ['agent-bridge'],
    commonFlags: [],
    load: async () => (await import('./agent-bridge.ts')).agentBridge,
  }),
  'agent-hook': defineCommand({
    summary: 'Check a tool call against the deny rules',
    details: "An agent's CLI runs it as a hook.",
    examples: ['agent-hook < call.json'],
    commonFlags: ['project', 'stateRoot'],
    load: async () => (await import('./agent-hook.ts')).agentHook,
  }),
};

/** The `api` topic. It mirrors each request that has no command of the same name in `others`. */
export function apiTopic(others: readonly ITopic[]): ITopic {
  const declared = [PROGRAM_COMMANDS, ...others.map(({ commands }) => commands)].flatMap((commands) =>
    Object.keys(commands),
  );
  const taken = new Set([...UNMIRRORED_KINDS, ...declared.map((name) => name.replaceAll(' ', '-'))]);
  const mirrors = describeRequests().filter(({ kind }) => !taken.has(kind));
  return {
    name: 'api',
    summary: 'Send any request of the API, with its fields as flags',
    details:
      'The provider and the workspace come from the thread or session that you name, and are otherwise codex and the project. A list covers every provider unless you name one.',
    commands: {
      ...Object.fromEntries(mirrors.map((entry) => [entry.kind, mirror(entry)])),
      ...PLAN_READ_COMMANDS,
      ...PROGRAM_COMMANDS,
    },
  };
}
