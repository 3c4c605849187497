// The commands for what agents changed on disk: diffs, undo, and the Git worktrees of threads.

import { defineCommand, type IFlags, type ITopic } from '../../framework/index.ts';
import { THREAD, YES_FLAG } from '../flags.ts';

const PREVIEW_FLAGS = {
  dryRun: {
    type: 'boolean',
    description: 'Show what it would do, with a digest, and change nothing',
    suggestFor: ['preview', 'check', 'n'],
  },
  expect: {
    type: 'string',
    valueHint: 'digest',
    description: 'Refuse unless it does exactly what that --dry-run showed',
  },
  yes: YES_FLAG,
} as const satisfies IFlags;

const commands = (): Promise<typeof import('./worktrees.ts')> => import('./worktrees.ts');

export const WORKTREE_TOPIC: ITopic = {
  name: 'worktree',
  summary: 'Review, undo and merge what agents changed on disk',
  details: '"run --worktree" gives a thread a worktree. "run --checkpoints" records its changes without one.',
  commands: {
    diff: defineCommand({
      summary: 'Print what a thread changed on disk, as a patch',
      examples: ['diff flaky --stat'],
      isFeatured: true,
      suggestFor: ['changes', 'patch', 'review'],
      args: {
        thread: THREAD,
        turn: { name: 'TURN', description: "A turnId or an input's ID. The whole thread unless set" },
      },
      flags: {
        last: { type: 'boolean', description: 'Only the latest turn' },
        stat: {
          type: 'boolean',
          description: 'List the files in place of the patch',
          suggestFor: ['name-only', 'summary'],
        },
      },
      load: async () => (await commands()).diff,
    }),
    'thread-undo': defineCommand({
      summary: "Put a turn's files back, unless they have changed since",
      examples: ['thread-undo flaky --dry-run'],
      isFeatured: true,
      suggestFor: ['undo', 'rollback', 'reset', 'discard'],
      args: {
        thread: THREAD,
        turn: {
          name: 'TURN',
          description: "A turnId or an input's ID. The latest turn that changed a file unless set",
        },
      },
      flags: {
        unattributed: {
          type: 'string',
          choices: ['undo', 'keep'],
          description: 'What to do with files that the agent is not known to have written',
        },
        ...PREVIEW_FLAGS,
      },
      load: async () => (await commands()).undo,
    }),
    'worktree list': defineCommand({
      summary: "List the threads' worktrees",
      examples: ['worktree list'],
      suggestFor: ['ls', 'branches'],
      load: async () => (await import('./list.ts')).list,
    }),
    'worktree merge': defineCommand({
      summary: "Merge a thread's worktree into your checkout",
      details:
        'On a terminal it shows the changes and asks first, and in a script it merges at once. A conflict changes neither side.',
      examples: ['worktree merge flaky --message "Fix the login race"'],
      isFeatured: true,
      suggestFor: ['merge', 'apply', 'land', 'commit'],
      args: { thread: THREAD },
      flags: {
        message: { type: 'string', short: 'm', description: 'The commit message for work that is not committed yet' },
        into: {
          type: 'string',
          valueHint: 'branch',
          description: 'The branch that is checked out, if the worktree started from another',
        },
        ...PREVIEW_FLAGS,
      },
      load: async () => (await commands()).merge,
    }),
    'worktree remove': defineCommand({
      summary: 'Delete a worktree and its branch, which ends its thread',
      examples: ['worktree remove flaky'],
      suggestFor: ['rm', 'delete', 'remove', 'clean'],
      args: { thread: THREAD },
      flags: {
        force: { type: 'boolean', description: 'Remove it even if work would be lost', suggestFor: ['f'] },
        ...PREVIEW_FLAGS,
      },
      load: async () => (await commands()).remove,
    }),
    'project-attach': defineCommand({
      summary: "Bring a project's threads and worktrees along after its folder was renamed or moved",
      examples: ['project-attach ../old-name'],
      args: { oldPath: { name: 'OLD_PATH', description: 'Where the project was. It is looked for unless set' } },
      load: async () => (await import('./project-attach.ts')).attach,
    }),
  },
};
