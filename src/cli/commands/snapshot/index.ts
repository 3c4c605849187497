// The commands that back up a controller's state, and verify, encrypt and restore those backups.

import { defineCommand, type IArgument, type IFlags, type ITopic } from '../../framework/index.ts';

const SNAPSHOT = {
  name: 'SNAPSHOT',
  description: "A snapshot's folder",
  isRequired: true,
} as const satisfies IArgument;

const DESTINATION = {
  name: 'DESTINATION',
  description: 'A folder that does not exist yet',
  isRequired: true,
} as const satisfies IArgument;

const KEY_FLAGS = {
  keyFile: {
    type: 'string',
    valueHint: 'file',
    isRequired: true,
    description: 'A key, as "snapshot keygen" writes it',
  },
} as const satisfies IFlags;

const commands = (): Promise<typeof import('./snapshot.ts')> => import('./snapshot.ts');

export const SNAPSHOT_TOPIC: ITopic = {
  name: 'snapshot',
  summary: "Back up and restore a controller's state",
  commands: {
    'snapshot create': defineCommand({
      summary: "Copy the controller's database, key and plans, while its agents go on",
      examples: ['snapshot create ../backups/monday'],
      suggestFor: ['backup'],
      args: { destination: DESTINATION },
      load: async () => (await commands()).create,
    }),
    'snapshot inspect': defineCommand({
      summary: 'Verify all of a snapshot',
      examples: ['snapshot inspect ../backups/monday'],
      suggestFor: ['verify'],
      commonFlags: ['json'],
      args: { snapshot: SNAPSHOT },
      load: async () => (await commands()).inspect,
    }),
    'snapshot restore': defineCommand({
      summary: 'Make a new state root from a snapshot, with everything in it paused',
      examples: ['snapshot restore ../backups/monday ../restored'],
      commonFlags: ['json'],
      args: { snapshot: SNAPSHOT, destination: DESTINATION },
      load: async () => (await commands()).restore,
    }),
    'snapshot pack': defineCommand({
      summary: 'Encrypt a snapshot into one file',
      examples: ['snapshot pack ../backups/monday monday.hq --key-file backup.key'],
      suggestFor: ['encrypt'],
      commonFlags: ['json'],
      args: {
        snapshot: SNAPSHOT,
        archive: { name: 'ARCHIVE', description: 'A file that does not exist yet', isRequired: true },
      },
      flags: KEY_FLAGS,
      load: async () => (await commands()).pack,
    }),
    'snapshot unpack': defineCommand({
      summary: 'Decrypt and verify an archive',
      examples: ['snapshot unpack monday.hq ../backups/monday --key-file backup.key'],
      suggestFor: ['decrypt'],
      commonFlags: ['json'],
      args: {
        archive: { name: 'ARCHIVE', description: 'What "snapshot pack" wrote', isRequired: true },
        destination: DESTINATION,
      },
      flags: KEY_FLAGS,
      load: async () => (await commands()).unpack,
    }),
    'snapshot keygen': defineCommand({
      summary: 'Write a new key for archives',
      examples: ['snapshot keygen backup.key'],
      commonFlags: ['json'],
      args: { file: { name: 'FILE', description: 'A file that does not exist yet', isRequired: true } },
      load: async () => (await commands()).keygen,
    }),
  },
};
