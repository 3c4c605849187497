import type { ICliCommand, IFlag, IPositional } from '../../framework/command.ts';

const THREAD: IPositional = { name: 'THREAD', description: 'A thread, by name or ID', isRequired: true };

export const WORKTREE_FLAGS: Record<string, IFlag> = {
  worktree: { type: 'boolean', description: 'Give a new thread a Git worktree and a branch of its own' },
  base: { type: 'string', valueHint: 'commit', description: 'Where that worktree starts, if not at HEAD' },
  branch: { type: 'string', valueHint: 'name', description: 'Its new branch, if not hq/THREAD' },
  checkpoints: { type: 'boolean', description: 'Record what each turn of a new thread changes, without a worktree' },
  'no-checkpoints': { type: 'boolean', description: 'Do not record that in a worktree' },
};

const PREVIEW_FLAGS: Record<string, IFlag> = {
  'dry-run': { type: 'boolean', description: 'Show what it would do, with a digest, and change nothing' },
  expect: {
    type: 'string',
    valueHint: 'digest',
    description: 'Refuse unless it does exactly what that --dry-run showed',
  },
  yes: { type: 'boolean', description: 'Do not ask on a terminal' },
};

function turn(description: string): IPositional {
  return { name: 'TURN', description: `A turnId or an action's ID. ${description}` };
}

const commands = (): Promise<typeof import('./worktrees.ts')> => import('./worktrees.ts');

export const WORKTREE_CLI_COMMANDS: Record<string, ICliCommand> = {
  diff: {
    summary: 'Print what a thread changed on disk, as a patch',
    positionals: [THREAD, turn('The whole thread unless set')],
    flags: {
      last: { type: 'boolean', description: 'Only the latest turn' },
      stat: { type: 'boolean', description: 'List the files in place of the patch' },
    },
    load: async () => (await commands()).diff,
  },
  'thread-undo': {
    summary: "Put a turn's files back, unless they have changed since",
    positionals: [THREAD, turn('Unless set, the latest that changed a file')],
    flags: {
      unattributed: {
        type: 'string',
        valueHint: 'undo|keep',
        description: 'What to do with files that the agent is not known to have written',
      },
      ...PREVIEW_FLAGS,
    },
    load: async () => (await commands()).undo,
  },
  'worktree list': { summary: "List the threads' worktrees", load: async () => (await commands()).list },
  'worktree merge': {
    summary: "Merge a worktree's work into the checkout. A conflict changes neither",
    positionals: [THREAD],
    flags: {
      message: { type: 'string', valueHint: 'text', description: 'For the commit of what was uncommitted' },
      into: {
        type: 'string',
        valueHint: 'branch',
        description: 'The branch that is checked out, if it is another by now',
      },
      ...PREVIEW_FLAGS,
    },
    load: async () => (await commands()).merge,
  },
  'worktree remove': {
    summary: 'Delete a worktree and its branch, which ends its thread',
    positionals: [THREAD],
    flags: { force: { type: 'boolean', description: 'Even if work would be lost' }, ...PREVIEW_FLAGS },
    load: async () => (await commands()).remove,
  },
  'project-attach': {
    summary: "Bring a project's threads and worktrees along after its folder was renamed or moved",
    positionals: [{ name: 'OLD_PATH', description: 'Where it was. Found out unless set' }],
    load: async () => (await import('./project-attach.ts')).attach,
  },
};
