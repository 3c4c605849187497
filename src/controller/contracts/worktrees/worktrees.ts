import { z } from 'zod';
import { command, httpCommand } from '../declaration.ts';
import { AbsolutePathSchema, IdSchema, NativeIdSchema, pageFields, pageOf, WellFormedSchema } from '../primitives.ts';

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
  /** What went wrong when it was last made, such as a post-checkout hook that failed. */
  warning: z.string().optional(),
});
export type IWorktree = z.infer<typeof WorktreeSchema>;

export const WorktreeStatusSchema = WorktreeSchema.extend({
  threadId: z.string(),
  name: z.string(),
  provider: z.string(),
  /** Its folder is gone. Opening the thread makes it again from its branch. */
  isMissing: z.boolean(),
  /** The branch that it has checked out now, which differs from `branch` after a rename. Null if it has none, or Git cannot tell. */
  currentBranch: z.string().nullable(),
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

const comparisonFields = {
  /** The Git trees that were compared. They are null for a thread that has had no turn. */
  fromTree: z.string().nullable(),
  toTree: z.string().nullable(),
  /** The private repository that has those trees, for `git --git-dir`. */
  gitDirectory: z.string().nullable(),
  files: z.array(ChangedFileSchema),
  /** How many files differ, with those that `files` has no room for. */
  fileCount: z.int(),
  /** Whether a file, or a file's `diff`, was left out. */
  isTruncated: z.boolean(),
};
export type IComparison = z.infer<z.ZodObject<typeof comparisonFields>>;

export const TurnDiffSchema = z.object({
  threadId: z.string(),
  /** Both are null for a whole thread. */
  actionId: z.string().nullable(),
  turnId: z.string().nullable(),
  ...comparisonFields,
  /** False when no checkpoint marks the end, so that the files were read as they were later, or are now. */
  isFinal: z.boolean(),
  /** What the diff cannot show: turns that have no checkpoint, and changed files that no checkpoint records. */
  warnings: z.array(z.string()),
});
export type ITurnDiff = z.infer<typeof TurnDiffSchema>;

export const CommitSummarySchema = z.object({ id: z.string(), author: z.string(), subject: z.string() });
export type ICommitSummary = z.infer<typeof CommitSummarySchema>;

const previewFields = {
  threadId: z.string(),
  /** Stands for exactly this change. An action with it as `expectedDigest` is refused if it would do anything else. */
  digest: z.string(),
  /** Sentences to show with the preview, about effects that its lists of files and commits do not reveal. */
  warnings: z.array(z.string()),
};

export const MergePreviewSchema = z.object({
  kind: z.literal('worktree-merge'),
  ...previewFields,
  branch: z.string(),
  /** The branch that takes the work. Null when there is none. */
  into: z.string().nullable(),
  /** The commits that it gains, newest first, besides those that the merge makes. */
  commits: z.array(CommitSummarySchema),
  /** How its files change. */
  ...comparisonFields,
  /** Files with content in those commits that the diff does not show, such as one that was committed and then deleted. */
  historyOnly: z.array(z.string()),
  /** There is nothing to merge. */
  isEmpty: z.boolean(),
  /** Why the merge would be refused. After a conflict, `files` has the worktree's side alone. */
  refusal: z.string().nullable(),
});
export type IMergePreview = z.infer<typeof MergePreviewSchema>;

export const UndoPreviewSchema = z.object({
  kind: z.literal('thread-undo'),
  ...previewFields,
  /** The turn, or the undo, whose files are put back. */
  actionId: z.string(),
  /** Names that turn for a person, as in "turn 2 of 3 (action ID)". */
  subject: z.string(),
  /** Later turns that changed no recorded file but ran commands, by action ID. Empty when the request named a turn. */
  skipped: z.array(z.string()),
  ...comparisonFields,
  /** The files among those that would be deleted or overwritten, and that the agent is not known to have written. */
  unattributed: z.array(z.string()),
  /** Files that changed during the turn and stay as they are. `committed`: another branch has that change too. */
  kept: z.array(z.object({ path: z.string(), reason: z.enum(['committed', 'unattributed', 'unrecorded']) })),
});
export type IUndoPreview = z.infer<typeof UndoPreviewSchema>;

export const RemovalPreviewSchema = z.object({
  kind: z.literal('worktree-remove'),
  ...previewFields,
  path: z.string(),
  branch: z.string(),
  /** What would be lost. A folder ends in a slash. */
  uncommitted: z.array(z.string()),
  ignored: z.array(z.string()),
  commits: z.array(CommitSummarySchema),
  /** Submodules and nested repositories with commits or a stash that no remote has. */
  repositories: z.array(z.string()),
  /** Ignored folders that are deleted without counting as a loss, because a tool rebuilds them. */
  caches: z.array(z.string()),
  /** Why the removal needs `force`. Null when it loses nothing. */
  loss: z.string().nullable(),
});
export type IRemovalPreview = z.infer<typeof RemovalPreviewSchema>;

export const FilesChangeSchema = z.discriminatedUnion('kind', [
  MergePreviewSchema,
  UndoPreviewSchema,
  RemovalPreviewSchema,
]);
export type IFilesChange = z.infer<typeof FilesChangeSchema>;

const turnChoiceFields = {
  turnId: NativeIdSchema.optional().describe("A receipt's turnId"),
  actionId: IdSchema.optional().describe("The ID of a turn's input, or of a thread-undo"),
};

export const undoFields = {
  ...turnChoiceFields,
  unattributed: z
    .enum(['undo', 'keep'])
    .optional()
    .describe('What to do with files that the agent is not known to have written'),
};

export const ExpectedDigestSchema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[\da-f]{32}$/, "Expected a preview's digest");

const threadId = IdSchema.describe('The ID of a thread');

export const WORKTREE_COMMANDS = {
  worktrees: httpCommand("List the threads' worktrees, newest first", pageFields, pageOf(WorktreeStatusSchema)),
  'turn-diff': httpCommand(
    'Show what a turn changed on disk or, with none named, the whole thread',
    { threadId, ...turnChoiceFields },
    TurnDiffSchema,
  ),
  'thread-undo-preview': httpCommand('Show what thread-undo would do', { threadId, ...undoFields }, UndoPreviewSchema),
  'worktree-merge-preview': httpCommand(
    'Show what worktree-merge would do',
    { threadId, into: RevisionSchema.optional().describe('The branch that is checked out, if it is another by now') },
    MergePreviewSchema,
  ),
  'worktree-remove-preview': httpCommand('Show what worktree-remove would lose', { threadId }, RemovalPreviewSchema),
  'files-change': httpCommand(
    'Show what a merge, an undo or a removal did',
    { actionId: IdSchema.describe('The ID of that action') },
    FilesChangeSchema,
  ),
  'workspace-move': command(
    'Point the threads of a folder that was renamed or moved at its new place',
    { from: AbsolutePathSchema.describe('Where it was'), to: AbsolutePathSchema.describe('Where it is') },
    z.object({ threadIds: z.array(z.string()) }),
  ),
};
