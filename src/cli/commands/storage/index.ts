import type { ICliCommand, IFlag, IPositional } from '../../framework/command.ts';

const SNAPSHOT: IPositional = { name: 'SNAPSHOT', description: "A snapshot's folder", isRequired: true };
const DESTINATION: IPositional = {
  name: 'DESTINATION',
  description: 'A folder that does not exist yet',
  isRequired: true,
};
const KEY: Record<string, IFlag> = {
  'key-file': {
    type: 'string',
    valueHint: 'file',
    isRequired: true,
    description: 'A key, as "snapshot keygen" writes it',
  },
};

const snapshots = (): Promise<typeof import('../snapshot/snapshot.ts')> => import('../snapshot/snapshot.ts');
const locks = (): Promise<typeof import('./locks.ts')> => import('./locks.ts');

/** The commands for backups, growth and locks. */
export const STORAGE_CLI_COMMANDS: Record<string, ICliCommand> = {
  'snapshot create': {
    summary: "Copy the controller's database, key and plans, while its agents go on",
    positionals: [DESTINATION],
    load: async () => (await snapshots()).create,
  },
  'snapshot inspect': {
    summary: 'Verify all of a snapshot',
    positionals: [SNAPSHOT],
    load: async () => (await snapshots()).inspect,
  },
  'snapshot restore': {
    summary: 'Make a new state root from a snapshot, with everything in it paused',
    positionals: [SNAPSHOT, DESTINATION],
    load: async () => (await snapshots()).restore,
  },
  'snapshot pack': {
    summary: 'Encrypt a snapshot into one file',
    positionals: [SNAPSHOT, { name: 'ARCHIVE', description: 'A file that does not exist yet', isRequired: true }],
    flags: KEY,
    load: async () => (await snapshots()).pack,
  },
  'snapshot unpack': {
    summary: 'Decrypt and verify an archive',
    positionals: [{ name: 'ARCHIVE', description: 'What "snapshot pack" wrote', isRequired: true }, DESTINATION],
    flags: KEY,
    load: async () => (await snapshots()).unpack,
  },
  'snapshot keygen': {
    summary: 'Write a new key for archives',
    positionals: [{ name: 'FILE', description: 'A file that does not exist yet', isRequired: true }],
    load: async () => (await snapshots()).keygen,
  },
  prune: {
    summary: 'Drop old results, approvals and events. An old action still cannot run again',
    flags: {
      'older-than': { type: 'string', valueHint: 'age', isRequired: true, description: 'Such as 30d, 12h or 2w' },
    },
    load: async () => (await import('./prune.ts')).prune,
  },
  'with-lock': {
    summary: 'Run a command while holding a named lock of this machine',
    positionals: [
      { name: 'NAME', description: "The lock's name", isRequired: true },
      { name: 'COMMAND', description: 'The program and its arguments, after --', isRequired: true, isRest: true },
    ],
    flags: {
      timeout: {
        type: 'number',
        valueHint: 'seconds',
        description: 'Give up after waiting this long. Never, unless set',
      },
      label: { type: 'string', valueHint: 'text', description: 'What "locks" shows. The program\'s name unless set' },
    },
    load: async () => (await locks()).withLock,
  },
  locks: { summary: "List this machine's named locks", load: async () => (await locks()).list },
};
