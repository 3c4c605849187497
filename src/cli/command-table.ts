import type { ICliCommand, IFlag, Invocation, IPositional, IRunner } from './command.ts';
import { describeCommands } from './manifest.ts' with { type: 'macro' };
import type { IManifestEntry } from './manifest.ts';

const MANIFEST: IManifestEntry[] = describeCommands();

const THREAD: IPositional = { name: 'THREAD', description: 'A thread, by name or ID', isRequired: true };
const ACTION: IPositional = { name: 'ACTION_ID', description: 'The ID of an input', isRequired: true };
const APPROVAL: IPositional = { name: 'APPROVAL_ID', description: 'The ID of a pending request', isRequired: true };

const WAIT_FLAGS: Record<string, IFlag> = {
  timeout: { type: 'number', valueHint: 'seconds', description: 'Stop waiting after this long. The turn goes on' },
  stream: { type: 'boolean', description: 'Print text as it arrives or, with --json, each event' },
};
const PATH_FLAGS: Record<string, IFlag> = {
  'claude-path': { type: 'string', valueHint: 'file', description: 'The claude executable, if not the one on PATH' },
  'codex-path': { type: 'string', valueHint: 'file', description: 'The codex executable, if not the one on PATH' },
};

function control(summary: string, positionals: IPositional[], flags: Record<string, IFlag> = {}): ICliCommand {
  return { summary, positionals, flags, load: async () => (await import('./commands/control.ts')).control };
}

function read(entry: IManifestEntry): ICliCommand {
  const load = async (): Promise<IRunner> => {
    const { runRead } = await import('./commands/read.ts');
    return (invocation: Invocation) => runRead(entry, invocation);
  };
  return { summary: entry.summary, flags: entry.flags, load };
}

const READS = MANIFEST.filter(({ kind }) => kind !== 'action' && kind !== 'stop');

/** Every subcommand, in the order that help lists them. */
export const CLI_COMMANDS: Record<string, ICliCommand> = {
  run: {
    summary: 'Send a prompt to an agent and print its answer',
    positionals: [{ name: 'PROMPT', description: 'What to ask. Piped input is appended', isRest: true }],
    flags: {
      provider: {
        type: 'string',
        valueHint: 'id',
        description: 'For a new thread. The first one installed, codex then claude, unless set',
      },
      thread: { type: 'string', valueHint: 'name', description: 'Continue this thread, or create it' },
      id: {
        type: 'string',
        valueHint: 'uuid',
        description: "The input's action ID. A repeat sends nothing and prints the same outcome",
      },
      detach: { type: 'boolean', description: 'Print the action ID once the input is recorded, and leave' },
      ...WAIT_FLAGS,
    },
    load: async () => (await import('./commands/run.ts')).run,
  },
  wait: {
    summary: 'Wait for an input that was sent earlier and print its answer',
    positionals: [ACTION],
    flags: WAIT_FLAGS,
    load: async () => (await import('./commands/run.ts')).wait,
  },
  approve: control('Allow a command, file change or tool call', [APPROVAL], {
    'for-session': {
      type: 'boolean',
      description: 'Allow the like for the rest of the session, where the agent offers that',
    },
  }),
  deny: control('Decline a request or a question', [APPROVAL]),
  answer: control("Answer an agent's questions", [
    APPROVAL,
    {
      name: 'ANSWER',
      description: 'One for each question, in order, or one on each line of input. Join several choices with commas',
      isRest: true,
    },
  ]),
  interrupt: control("Stop a thread's running turn", [THREAD]),
  'queue-resume': control("Let a thread's paused inputs run", [THREAD]),
  'queue-cancel': control('Withdraw a queued input', [ACTION]),
  'thread-rename': control('Rename a thread', [
    THREAD,
    { name: 'NAME', description: 'The new name', isRequired: true },
  ]),
  'thread-close': control('End the processes of an idle thread', [THREAD]),
  'thread-resume': control('Open a closed thread', [THREAD]),
  recover: control('Open an uncertain thread, once you know that nothing else drives it', [THREAD]),
  doctor: {
    summary: 'Check the agent CLIs and the controller, and say what to fix',
    flags: PATH_FLAGS,
    load: async () => (await import('./commands/doctor.ts')).doctor,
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
      'codex-transport': {
        type: 'string',
        valueHint: 'stdio|daemon',
        description: 'Run Codex threads in a private child (the default) or the shared daemon',
      },
      'idle-exit': {
        type: 'number',
        valueHint: 'seconds',
        description: 'Stop after this long with no work and no client',
      },
    },
    load: async () => (await import('./commands/serve.ts')).serve,
  },
  stop: {
    summary: 'Shut the controller down and wait until it is gone',
    load: async () => (await import('./commands/stop.ts')).stop,
  },
  request: {
    summary: 'Send one JSON request, read from standard input',
    load: async () => (await import('./commands/request.ts')).request,
  },
  ...Object.fromEntries(READS.map((entry) => [entry.kind === 'subscribe' ? 'watch' : entry.kind, read(entry)])),
};
