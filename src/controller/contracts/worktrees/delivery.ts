// The actions that prepare a worktree and carry its work onwards, short of a merge, and their results.

import { z } from 'zod';
import { httpCommand } from '../declaration.ts';
import { IdSchema, WellFormedSchema } from '../primitives.ts';
import { action } from '../threads/action-declaration.ts';
import { CommitMessageSchema, CommitSummarySchema, RevisionSchema, ShellCommandSchema } from './worktrees.ts';

const threadId = IdSchema;
const message = CommitMessageSchema.optional();

export const WORKTREE_ACTIONS = [
  action('worktree-setup', {
    summary: "Run a worktree's set-up again or, with skip, go on without it",
    fields: { threadId, skip: z.boolean().optional() },
    needs: 'files',
  }),
  action('worktree-exec', {
    summary: 'Run a shell command in a worktree',
    fields: { threadId, shellCommand: ShellCommandSchema },
    needs: 'files',
  }),
  action('worktree-commit', {
    summary: "Commit a worktree's files on its branch",
    fields: { threadId, message },
    needs: 'files',
  }),
  action('worktree-update', {
    summary: "Merge the base branch into a worktree's",
    fields: { threadId, from: RevisionSchema.optional(), keepConflicts: z.boolean().optional(), message },
    needs: 'files',
  }),
  action('worktree-pr', {
    summary: "Push a worktree's branch, and open or update its pull request",
    fields: {
      threadId,
      title: WellFormedSchema.trim().min(1).max(256).optional(),
      body: WellFormedSchema.max(65_536).optional(),
      into: RevisionSchema.optional(),
      remote: RevisionSchema.optional(),
      isDraft: z.boolean().optional(),
      /** Allows the push to publish the person's unpushed commits, and uncommitted work that the worktree started from. */
      withMine: z.boolean().optional(),
      message,
    },
    needs: 'files',
  }),
] as const;
export type IWorktreeAction = z.infer<(typeof WORKTREE_ACTIONS)[number]>;

/** The commit that was made of uncommitted work. Null when there was none. */
const commit = CommitSummarySchema.nullable();

export const WorktreeResultSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('worktree-setup') }),
  z.object({
    kind: z.literal('worktree-exec'),
    /** Null when a signal or the timeout ended the command. */
    exitCode: z.int().nullable(),
    /** The end of its standard output and standard error. */
    output: z.string(),
  }),
  z.object({ kind: z.literal('worktree-commit'), commit }),
  z.object({
    kind: z.literal('worktree-update'),
    commit,
    from: z.string(),
    /** How many commits the worktree's branch gains. */
    commitCount: z.int(),
    /** The files that now have conflict markers. `worktree-commit` finishes the update once they are resolved. */
    conflicts: z.array(z.string()),
  }),
  z.object({
    kind: z.literal('worktree-pr'),
    commit,
    number: z.int(),
    url: z.string(),
    /** Whether this action opened the pull request. Otherwise it was open already. */
    isNew: z.boolean(),
  }),
]);
export type IWorktreeResult<Kind extends IWorktreeAction['kind'] = IWorktreeAction['kind']> = Extract<
  z.infer<typeof WorktreeResultSchema>,
  { kind: Kind }
>;

export const WorkDescriptionSchema = z.object({ title: z.string(), body: z.string() });
export type IWorkDescription = z.infer<typeof WorkDescriptionSchema>;

export const WorktreeLogSchema = z.object({
  /** What is being done now, such as a set-up command. Null when nothing is. */
  step: z.string().nullable(),
  /** The steps and the output of the latest set-up, clean-up, check or command. */
  text: z.string(),
});
export type IWorktreeLog = z.infer<typeof WorktreeLogSchema>;

const ofThread = { threadId: IdSchema.describe('The ID of a thread') };

export const DELIVERY_COMMANDS = {
  'worktree-result': httpCommand(
    'Show what a set-up, a command, a commit, an update or a push did',
    { actionId: IdSchema.describe('The ID of that action') },
    WorktreeResultSchema,
  ),
  'worktree-description': httpCommand(
    "Propose a title and a body for a worktree's work, from its conversation",
    {
      ...ofThread,
      purpose: z.enum(['commit', 'squash', 'pull-request']).optional().describe('What it is for, commit unless set'),
    },
    WorkDescriptionSchema,
  ),
  'worktree-stop': httpCommand(
    "End a worktree's running set-up, clean-up, check or command, which then counts as failed",
    ofThread,
    z.object({ wasRunning: z.boolean() }),
  ),
  'worktree-output': httpCommand(
    "Read the output of a worktree's latest set-up, clean-up, check or command",
    { ...ofThread, limit: z.int().min(1).optional().describe('Only this many characters, from its end') },
    WorktreeLogSchema,
  ),
};
