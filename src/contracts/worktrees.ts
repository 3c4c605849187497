import { z } from 'zod';
import { httpCommand } from './declaration.ts';
import { IdSchema, NativeIdSchema, pageFields, pageOf, WellFormedSchema } from './primitives.ts';

/** Git checks the rest. */
export const RevisionSchema = WellFormedSchema.trim().regex(
  /^[^\p{C}-]\P{C}{0,199}$/u,
  'Expected a branch, a tag or a commit',
);

export const WorktreeOptionSchema = z.union([
  z.boolean(),
  z.strictObject({
    /** Where it starts. The checkout's HEAD unless set. */
    base: RevisionSchema.optional(),
    /** A new branch. `hq/` and the thread's name unless set. */
    branch: RevisionSchema.optional(),
  }),
]);
export type IWorktreeOption = z.infer<typeof WorktreeOptionSchema>;

export const WorktreeSchema = z.object({
  path: z.string(),
  /** Where the agent works: `path`, or the folder in it that stands for the thread's workspace. */
  workingDirectory: z.string(),
  branch: z.string(),
  /** The top of the checkout that it was made from, and is merged into. */
  repositoryRoot: z.string(),
  baseCommit: z.string(),
  /** What was checked out there at the time. Null for a detached HEAD. */
  baseBranch: z.string().nullable(),
  isRemoved: z.boolean(),
});
export type IWorktree = z.infer<typeof WorktreeSchema>;

export const WorktreeStatusSchema = WorktreeSchema.extend({
  threadId: z.string(),
  name: z.string(),
  provider: z.string(),
  /** Its folder is gone. Opening the thread makes it again from its branch. */
  isMissing: z.boolean(),
  /** Files that are changed or untracked, and commits that the checkout lacks. Null when Git cannot tell. */
  uncommittedCount: z.int().nullable(),
  unmergedCount: z.int().nullable(),
});
export type IWorktreeStatus = z.infer<typeof WorktreeStatusSchema>;

export const ChangedFileSchema = z.object({
  /** From the top of the repository. */
  path: z.string(),
  oldPath: z.string().nullable(),
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  isBinary: z.boolean(),
  added: z.int(),
  removed: z.int(),
  /** Its part of a Git patch, with the header. Null when it was left out for size. */
  diff: z.string().nullable(),
});
export type IChangedFile = z.infer<typeof ChangedFileSchema>;

export const TurnDiffSchema = z.object({
  threadId: z.string(),
  /** Both are null for a whole thread. */
  actionId: z.string().nullable(),
  turnId: z.string().nullable(),
  /** The Git trees that were compared. They are null for a thread that has had no turn. */
  fromTree: z.string().nullable(),
  toTree: z.string().nullable(),
  /** False when no checkpoint marks the end, so that the files were read as they were later, or are now. */
  isFinal: z.boolean(),
  files: z.array(ChangedFileSchema),
  /** Whether a file, or a file's `diff`, was left out. */
  isTruncated: z.boolean(),
});
export type ITurnDiff = z.infer<typeof TurnDiffSchema>;

export const turnChoiceFields = {
  turnId: NativeIdSchema.optional().describe("A receipt's turnId"),
  actionId: IdSchema.optional().describe("The ID of a turn's input, or of a thread-undo"),
};

export const WORKTREE_COMMANDS = {
  worktrees: httpCommand("List the threads' worktrees, newest first", pageFields, pageOf(WorktreeStatusSchema)),
  'turn-diff': httpCommand(
    'Show what a turn changed on disk or, with none named, the whole thread',
    { threadId: IdSchema.describe('The ID of a thread'), ...turnChoiceFields },
    TurnDiffSchema,
  ),
};
