// The commands that keep a state root small, and those for this machine's named locks.

import { defineCommand, type ITopic } from '../../framework/index.ts';

const locks = (): Promise<typeof import('./locks.ts')> => import('./locks.ts');

export const STORAGE_TOPIC: ITopic = {
  name: 'storage',
  summary: 'Prune old records, and share named locks between programs',
  commands: {
    prune: defineCommand({
      summary: 'Drop old results, approvals and events',
      details: "An old action's ID is kept, so it still cannot run again.",
      examples: ['prune --older-than 30d'],
      suggestFor: ['gc', 'clean', 'cleanup', 'purge', 'vacuum'],
      flags: {
        olderThan: { type: 'string', valueHint: 'age', isRequired: true, description: 'Such as 30d, 12h or 2w' },
      },
      load: async () => (await import('./prune.ts')).prune,
    }),
    'with-lock': defineCommand({
      summary: 'Run a command while holding a named lock of this machine',
      details: "It exits with the command's own status.",
      examples: ['with-lock database -- npm test'],
      commonFlags: ['json'],
      args: {
        name: { name: 'NAME', description: "The lock's name", isRequired: true },
        command: {
          name: 'COMMAND',
          description: 'The program and its arguments, after --',
          isRequired: true,
          isRest: true,
        },
      },
      flags: {
        timeout: {
          type: 'number',
          valueHint: 'seconds',
          description: 'Give up after waiting this long for the lock. Never, unless set',
        },
        label: { type: 'string', description: 'What "locks" shows. The program\'s name unless set' },
      },
      load: async () => (await locks()).withLock,
    }),
    locks: defineCommand({
      summary: "List this machine's named locks",
      examples: ['locks'],
      commonFlags: ['json'],
      load: async () => (await locks()).list,
    }),
  },
};
