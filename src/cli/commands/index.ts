import type { ICliCommand, IFlag, Invocation, IPositional, IRunner } from '../framework/command.ts';
import { describeCommands } from './api/manifest.ts' with { type: 'macro' };
import type { IManifestEntry } from './api/manifest.ts';
import { PROVIDER_CHOICE, SETTING_FLAGS, WAIT_FLAGS } from './flags.ts';
import { PROVIDER_FLAG, sessionCommands } from './history/index.ts';
import { HUB_COMMANDS } from './hub/index.ts';
import { PLAN_CLI_COMMANDS } from './plan/index.ts';
import { ruleFlags } from './rule-flags.ts';
import { STORAGE_CLI_COMMANDS } from './storage/index.ts';
import { TASK_COMMANDS } from './task/index.ts';
import { WORKTREE_CLI_COMMANDS, WORKTREE_FLAGS } from './worktree/index.ts';

const MANIFEST: IManifestEntry[] = describeCommands();

const THREAD: IPositional = { name: 'THREAD', description: 'A thread, by name or ID', isRequired: true };
const ACTION: IPositional = { name: 'ACTION_ID', description: 'The ID of an input', isRequired: true };
const APPROVAL: IPositional = { name: 'APPROVAL_ID', description: 'The ID of a pending request', isRequired: true };

const PATH_FLAGS: Record<string, IFlag> = {
  'claude-path': { type: 'string', valueHint: 'file', description: 'The claude executable, if not the one on PATH' },
  'codex-path': { type: 'string', valueHint: 'file', description: 'The codex executable, if not the one on PATH' },
};

const SERVER: IPositional = { name: 'SERVER', description: 'The name of an MCP server', isRequired: true };
const PROVIDER: IPositional = {
  name: 'PROVIDER',
  description: 'A provider, such as claude or codex',
  isRequired: true,
};
const OPTIONAL_NAME: IPositional = { name: 'NAME', description: "The new thread's name" };

const OPTION_FLAG: Record<string, IFlag> = {
  option: {
    type: 'string',
    valueHint: 'id',
    description: "Choose one of the agent's own options, where it lists some",
  },
};

const RESUME_FLAGS: Record<string, IFlag> = {
  ...SETTING_FLAGS,
  unset: {
    type: 'string',
    valueHint: 'setting',
    isRepeatable: true,
    description: 'Forget the effort, output-schema, permission-mode or sandbox',
  },
};

/** Holds a command that waits for an agent to its `--timeout`, and keeps it from dropping input that comes late. */
function bounded(command: ICliCommand): ICliCommand {
  const load = async (): Promise<IRunner> => {
    const [run, { withinTimeLimit }, { refusingLateInput }] = await Promise.all([
      command.load(),
      import('../framework/time-limit.ts'),
      import('../framework/prompt-text.ts'),
    ]);
    return (invocation: Invocation) => withinTimeLimit(invocation, () => refusingLateInput(() => run(invocation)));
  };
  return { ...command, load };
}

function control(summary: string, positionals: IPositional[], flags: Record<string, IFlag> = {}): ICliCommand {
  return { summary, positionals, flags, load: async () => (await import('./thread/control.ts')).control };
}

function reply(summary: string, positionals: IPositional[], flags: Record<string, IFlag> = {}): ICliCommand {
  return { summary, positionals, flags, load: async () => (await import('./approval/reply.ts')).reply };
}

function login(summary: string, positionals: IPositional[]): ICliCommand {
  const flags: Record<string, IFlag> = {
    detach: { type: 'boolean', description: 'Print the link and leave. "login" reads the outcome' },
  };
  return { summary, positionals, flags, load: async () => (await import('./provider/login.ts')).login };
}

function read(entry: IManifestEntry): ICliCommand {
  const load = async (): Promise<IRunner> => {
    const { runRead } = await import('./api/read.ts');
    return (invocation: Invocation) => runRead(entry, invocation);
  };
  return { summary: entry.summary, flags: entry.flags, load };
}

const READS = MANIFEST.filter(
  ({ kind }) =>
    ![
      'action',
      'stop',
      'history-search',
      'plan',
      'prune',
      'snapshot-create',
      'locks',
      'collaboration',
      'agent-tool',
      'agent-hook',
      'upload',
      'http-open',
    ].includes(kind),
);

const COMMANDS: Record<string, ICliCommand> = {
  run: {
    summary: 'Send a prompt to an agent and print its answer',
    positionals: [{ name: 'PROMPT', description: 'What to ask. Piped input is appended', isRest: true }],
    flags: {
      ...PROVIDER_CHOICE,
      thread: { type: 'string', valueHint: 'name', description: 'Continue this thread, or create it' },
      id: {
        type: 'string',
        valueHint: 'uuid',
        description: "The input's action ID. A repeat sends nothing and prints the same outcome",
      },
      detach: { type: 'boolean', description: 'Print the action ID once the input is recorded, and leave' },
      ...WAIT_FLAGS,
      file: {
        type: 'string',
        valueHint: 'path',
        isRepeatable: true,
        description: 'Attach a text file, an image or a PDF',
      },
      skill: {
        type: 'string',
        valueHint: 'name',
        description: 'Run this skill, with PROMPT as its arguments. Standard input is not read',
      },
      ...WORKTREE_FLAGS,
      ...ruleFlags('in this run'),
      ...SETTING_FLAGS,
    },
    load: async () => (await import('./turn/run.ts')).run,
  },
  wait: {
    summary: 'Wait for an input that was sent earlier and print its answer',
    positionals: [ACTION],
    flags: WAIT_FLAGS,
    load: async () => (await import('./turn/run.ts')).wait,
  },
  ui: {
    summary: 'Open the dashboard in a browser',
    flags: {
      port: { type: 'number', valueHint: 'n', description: 'The last one used, or any that is free, unless set' },
      'no-open': { type: 'boolean', description: 'Only print the link' },
    },
    load: async () => (await import('./controller/ui.ts')).ui,
  },
  ...sessionCommands(MANIFEST),
  ...WORKTREE_CLI_COMMANDS,
  ...TASK_COMMANDS,
  ...PLAN_CLI_COMMANDS,
  approve: reply('Allow a command, file change, tool call or permission', [APPROVAL], {
    always: { type: 'boolean', description: 'Also allow this very request in this thread from now on' },
    expect: { type: 'string', valueHint: 'digest', description: 'Refuse unless the request still has this digest' },
    'for-session': {
      type: 'boolean',
      description: 'Allow the like for the rest of the session, where the agent offers that',
    },
    ...OPTION_FLAG,
  }),
  deny: reply('Decline a request, a question or a form', [APPROVAL], OPTION_FLAG),
  answer: reply("Answer an agent's questions, or an MCP server's form", [
    APPROVAL,
    {
      name: 'ANSWER',
      description: 'One for each question, in order, or NAME=VALUE for a form. Or one on each line of input',
      isRest: true,
    },
  ]),
  steer: control(
    "Add text to a thread's running turn",
    [THREAD, { name: 'TEXT', description: 'What to add. Piped input is appended', isRest: true }],
    { timeout: { type: 'number', valueHint: 'seconds', description: 'Stop waiting after this long' } },
  ),
  interrupt: control("Stop a thread's running turn", [THREAD]),
  'queue-resume': control("Let a thread's paused inputs run", [THREAD]),
  'queue-cancel': control('Withdraw a queued input', [ACTION]),
  'thread-create': control('Start a thread without sending it anything', [PROVIDER, OPTIONAL_NAME], {
    ...SETTING_FLAGS,
    ...WORKTREE_FLAGS,
    ...ruleFlags('in this thread'),
  }),
  'thread-adopt': control(
    'Take over a session that was started elsewhere, once it is closed there',
    [{ name: 'SESSION', description: 'A session\'s ID, from "threads" or "ps"', isRequired: true }, OPTIONAL_NAME],
    PROVIDER_FLAG,
  ),
  'thread-fork': control('Copy a thread into a new one', [THREAD, OPTIONAL_NAME]),
  'thread-rename': control('Rename a thread', [
    THREAD,
    { name: 'NAME', description: 'The new name', isRequired: true },
  ]),
  'thread-rules-set': control(
    "Replace a thread's approval rules. With none given, it clears them",
    [THREAD],
    ruleFlags('in this thread'),
  ),
  'thread-compact': {
    summary: 'Have the agent summarize its context',
    positionals: [THREAD],
    flags: WAIT_FLAGS,
    load: async () => (await import('./turn/run.ts')).compact,
  },
  'thread-revert': control('Drop a turn and all after it from the conversation', [
    THREAD,
    { name: 'TURN_ID', description: 'A turnId from "actions" or "run --json"', isRequired: true },
  ]),
  'thread-archive': control('Archive a thread', [THREAD]),
  'thread-unarchive': control('Bring an archived thread back', [THREAD]),
  'thread-close': control('End the processes of an idle thread', [THREAD]),
  'thread-resume': control('Open a closed thread, with other settings if you like', [THREAD], {
    ...RESUME_FLAGS,
    'no-plan': { type: 'boolean', description: 'Free it from the plan that it was bound to' },
  }),
  recover: control('Open an uncertain thread, once you know that nothing else drives it', [THREAD], RESUME_FLAGS),
  'skills-reload': control("Read a thread's skills from disk again", [THREAD]),
  'plugins-reload': control("Read a thread's plugins from disk again", [THREAD]),
  'mcp-reload': control('Read the MCP settings again', [THREAD]),
  'mcp-reconnect': control('Connect to an MCP server again', [THREAD, SERVER]),
  'mcp-set-enabled': control('Turn an MCP server on or off', [
    THREAD,
    SERVER,
    { name: 'STATE', description: 'on or off', isRequired: true },
  ]),
  'mcp-login': login('Sign in to an MCP server', [THREAD, SERVER]),
  'account-login': login("Sign in to a provider's account", [PROVIDER]),
  'account-login-cancel': control('Give up a pending sign-in', [{ ...ACTION, description: 'The ID of the sign-in' }]),
  'account-logout': control("Sign a provider's CLI out, for every program that uses it", [PROVIDER]),
  ...STORAGE_CLI_COMMANDS,
  ...HUB_COMMANDS,
  doctor: {
    summary: 'Check the agent CLIs and the controller, and say what to fix',
    flags: PATH_FLAGS,
    load: async () => (await import('./controller/doctor.ts')).doctor,
  },
  serve: {
    summary: 'Run the controller in the foreground',
    flags: {
      'workspace-root': {
        type: 'string',
        valueHint: 'dir',
        isRepeatable: true,
        description: 'Allow agents here. Repeat for more. The project unless set',
      },
      ...PATH_FLAGS,
      http: {
        type: 'number',
        valueHint: 'port',
        description: 'Also serve the HTTP API and the dashboard on loopback. 0 picks a port',
      },
      warm: {
        type: 'string',
        valueHint: 'provider',
        isRepeatable: true,
        description: 'Keep a spare claude started, so that a new thread begins at once',
      },
      'acp-agent': {
        type: 'string',
        valueHint: 'name=command',
        isRepeatable: true,
        description: 'Add a provider that speaks the Agent Client Protocol',
      },
      'codex-transport': {
        type: 'string',
        valueHint: 'stdio|daemon',
        description: 'Run Codex threads in a private child (the default) or the shared daemon',
      },
      ...ruleFlags('in every thread'),
      'codex-extra-skill-root': {
        type: 'string',
        valueHint: 'dir',
        isRepeatable: true,
        description: 'A folder of skills for every new Codex thread',
      },
      'claude-additional-directory': {
        type: 'string',
        valueHint: 'dir',
        isRepeatable: true,
        description: 'A folder whose files and skills every Claude thread may use',
      },
      'claude-park-after': {
        type: 'number',
        valueHint: 'seconds',
        description: "End an idle Claude thread's process after this long, 3600 unless set",
      },
      'provider-timeout': {
        type: 'number',
        valueHint: 'seconds',
        description: 'How long an agent has to start, or to confirm a request, 30 unless set',
      },
      'coordination-root': {
        type: 'string',
        valueHint: 'dir',
        description: 'Where the lock for writing plans is, if not in the state root',
      },
      'journal-events': {
        type: 'number',
        valueHint: 'n',
        description: 'How many events the journal keeps, 200000 unless set',
      },
      'no-agent-tools': { type: 'boolean', description: 'Do not give agents the tools with which they delegate' },
      'idle-exit': {
        type: 'number',
        valueHint: 'seconds',
        description: 'Stop after this long with no work and no client',
      },
    },
    load: async () => (await import('./controller/serve.ts')).serve,
  },
  stop: {
    summary: 'Shut the controller down and wait until it is gone',
    load: async () => (await import('./controller/stop.ts')).stop,
  },
  'http-token': {
    summary: 'Print the bearer token of the HTTP API',
    flags: { replace: { type: 'boolean', description: 'Make a new one, which also signs every page out' } },
    load: async () => (await import('./controller/ui.ts')).httpToken,
  },
  completions: {
    summary: 'Print the script that completes commands, flags and thread names in a shell',
    positionals: [{ name: 'SHELL', description: 'bash, zsh or fish', isRequired: true, isRest: true }],
    load: async () => (await import('./controller/completions.ts')).completions,
  },
  request: {
    summary: 'Send one JSON request, read from standard input',
    load: async () => (await import('./api/request.ts')).request,
  },
  'agent-bridge': {
    summary: "Serve the agent tools over MCP. The controller starts it for an agent's session",
    load: async () => (await import('./api/agent-bridge.ts')).agentBridge,
  },
  'agent-hook': {
    summary: "Check a tool call against the denials. An agent's CLI runs it as a hook",
    load: async () => (await import('./api/agent-hook.ts')).agentHook,
  },
  ...Object.fromEntries(READS.map((entry) => [entry.kind === 'subscribe' ? 'watch' : entry.kind, read(entry)])),
};

/** Every subcommand, in the order that help lists them. The `--timeout` of `with-lock` is for the lock alone. */
export const CLI_COMMANDS: Record<string, ICliCommand> = Object.fromEntries(
  Object.entries(COMMANDS).map(([name, command]) => [
    name,
    command.flags?.timeout && name !== 'with-lock' ? bounded(command) : command,
  ]),
);
