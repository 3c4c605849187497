// The commands for what agents changed on disk: diffs, undo, and the Git worktrees of threads.

import { defineCommand, type IFlag, type IFlags, type ITopic } from '../../framework/index.ts';
import { providerFlag, ruleFlags, THREAD, WAIT_FLAGS, YES_FLAG } from '../flags.ts';

const PREVIEW_FLAGS = {
  dryRun: {
    type: 'boolean',
    description: 'Show what it would do, with a digest, and change nothing',
    suggestFor: ['preview', 'n'],
  },
  expect: {
    type: 'string',
    valueHint: 'digest',
    description: 'Refuse unless it does exactly what that --dry-run showed',
  },
  yes: YES_FLAG,
} as const satisfies IFlags;

const commands = (): Promise<typeof import('./worktrees.ts')> => import('./worktrees.ts');
const inside = (): Promise<typeof import('./inside.ts')> => import('./inside.ts');
const delivery = (): Promise<typeof import('./delivery.ts')> => import('./delivery.ts');

const MESSAGE_FLAG = {
  type: 'string',
  short: 'm',
  description: 'The message of the new commit. It is worded from the conversation unless set',
} as const satisfies IFlag;

export const WORKTREE_TOPIC: ITopic = {
  name: 'worktree',
  summary: 'Review, undo and merge what agents changed on disk',
  details: '"run --worktree" gives a thread a worktree. "run --checkpoints" records its changes without one.',
  commands: {
    diff: defineCommand({
      summary: 'Print what a thread changed on disk, as a patch',
      examples: ['diff flaky --stat'],
      isFeatured: true,
      suggestFor: ['changes', 'patch', 'compare'],
      args: {
        thread: THREAD,
        turn: { name: 'TURN', description: "A turnId or an input's ID. The whole thread unless set" },
      },
      flags: {
        last: { type: 'boolean', description: 'Only the latest turn' },
        against: {
          type: 'string',
          valueHint: 'thread',
          description: "Compare with this thread's worktree",
          completes: 'thread',
        },
        stat: {
          type: 'boolean',
          description: 'List the files in place of the patch',
          suggestFor: ['name-only', 'summary'],
        },
      },
      load: async () => (await commands()).diff,
    }),
    review: defineCommand({
      summary: "Have a second agent read a thread's diff, and list its findings",
      details: 'The reviewer works in a copy of the files, so it changes nothing.',
      examples: ['review flaky --with codex'],
      isFeatured: true,
      suggestFor: ['critique', 'audit'],
      args: { thread: THREAD, focus: { name: 'FOCUS', description: 'What to look at above all', isRest: true } },
      flags: {
        with: {
          ...providerFlag("The reviewer. Another provider than the thread's unless set"),
          suggestFor: ['provider', 'to', 'by'],
        },
        model: { type: 'string', valueHint: 'id', description: "The reviewer's model" },
        effort: { type: 'string', valueHint: 'level', description: "The reviewer's reasoning effort" },
      },
      load: async () => (await delivery()).review,
    }),
    'thread-undo': defineCommand({
      summary: "Put a turn's files back, unless they have changed since",
      examples: ['thread-undo flaky --dry-run'],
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
    'worktree path': defineCommand({
      summary: "Print the folder in which a thread's agent works",
      examples: ['worktree path flaky'],
      suggestFor: ['cd', 'pwd', 'where'],
      args: { thread: THREAD },
      load: async () => (await inside()).path,
    }),
    'worktree exec': defineCommand({
      summary: "Run a command in a thread's worktree, with its ports",
      details: "It exits with the command's status. A single argument is run by the shell.",
      examples: ['worktree exec flaky -- npm test'],
      args: { thread: THREAD, command: { name: 'COMMAND', description: 'The command, after --', isRest: true } },
      load: async () => (await inside()).exec,
    }),
    'worktree setup': defineCommand({
      summary: "Run a worktree's set-up again",
      examples: ['worktree setup flaky'],
      args: { thread: THREAD },
      flags: { skip: { type: 'boolean', description: 'Go on without it' } },
      load: async () => (await inside()).setUp,
    }),
    'worktree log': defineCommand({
      summary: "Print the output of a worktree's latest set-up, clean-up or check",
      examples: ['worktree log flaky'],
      args: { thread: THREAD },
      load: async () => (await inside()).log,
    }),
    'worktree commit': defineCommand({
      summary: "Commit a worktree's files on its branch",
      examples: ['worktree commit flaky'],
      suggestFor: ['commit'],
      args: { thread: THREAD },
      flags: { message: MESSAGE_FLAG },
      load: async () => (await delivery()).commit,
    }),
    'worktree update': defineCommand({
      summary: "Bring the base branch's new commits into a worktree",
      details:
        'It commits what is uncommitted first. With a conflict it changes nothing and exits with 3, unless a flag says what to do.',
      examples: ['worktree update flaky --resolve'],
      suggestFor: ['rebase', 'pull', 'sync'],
      args: { thread: THREAD },
      flags: {
        from: {
          type: 'string',
          valueHint: 'commit',
          description: 'What to bring in, if not the branch that it started from',
        },
        resolve: { type: 'boolean', description: "Have the thread's agent resolve any conflicts" },
        keepConflicts: { type: 'boolean', description: 'Leave any conflicts in the files, for you to resolve' },
        message: MESSAGE_FLAG,
        ...ruleFlags('while the agent resolves'),
        ...WAIT_FLAGS,
      },
      load: async () => (await delivery()).update,
    }),
    'worktree pr': defineCommand({
      summary: "Push a worktree's work, and open or update its pull request",
      details: 'It uses your gh. On a terminal it shows the text and asks before the first push.',
      examples: ['worktree pr flaky --draft'],
      suggestFor: ['pr', 'push', 'pull-request', 'publish'],
      args: { thread: THREAD },
      flags: {
        title: { type: 'string', description: 'The title. It is worded from the conversation unless set' },
        body: { type: 'string', description: 'The body, likewise' },
        into: {
          type: 'string',
          valueHint: 'branch',
          description: 'The branch to merge into, if not the one that it started from',
          suggestFor: ['base'],
        },
        remote: { type: 'string', valueHint: 'name', description: 'Where to push, if not where that branch is pushed' },
        draft: { type: 'boolean', description: 'Open it as a draft' },
        withMine: { type: 'boolean', description: 'Also publish your unpushed commits that the work builds on' },
        message: MESSAGE_FLAG,
        dryRun: { type: 'boolean', description: 'Print the title and the body, and push nothing' },
        yes: YES_FLAG,
      },
      load: async () => (await delivery()).pullRequest,
    }),
    'worktree merge': defineCommand({
      summary: "Merge a thread's worktree into your checkout",
      details:
        'On a terminal it shows the changes and asks first, and in a script it merges at once. A conflict changes neither side.',
      examples: ['worktree merge flaky --message "Fix the login race"'],
      isFeatured: true,
      suggestFor: ['merge', 'apply', 'land'],
      args: { thread: THREAD },
      flags: {
        message: MESSAGE_FLAG,
        squash: { type: 'boolean', description: 'Add all the work as one commit' },
        check: {
          type: 'string',
          valueHint: 'command',
          description: 'Merge only if this succeeds on the merged files',
          suggestFor: ['test', 'verify'],
        },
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
    'worktree prune': defineCommand({
      summary: 'Remove the worktrees whose work is merged, even by a squash',
      examples: ['worktree prune --dry-run'],
      flags: { dryRun: { type: 'boolean', description: 'List them, and remove nothing' } },
      load: async () => (await delivery()).prune,
    }),
    'project-attach': defineCommand({
      summary: "Bring a project's threads and worktrees along after its folder was renamed or moved",
      examples: ['project-attach ../old-name'],
      args: { oldPath: { name: 'OLD_PATH', description: 'Where the project was. It is looked for unless set' } },
      load: async () => (await import('./project-attach.ts')).attach,
    }),
  },
};
