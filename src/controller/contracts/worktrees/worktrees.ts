import { z } from 'zod';
import { command, httpCommand } from '../declaration.ts';
import { AbsolutePathSchema, IdSchema, NativeIdSchema, pageFields, pageOf, WellFormedSchema } from '../primitives.ts';

/**
 * The name of a branch, a tag or a commit. This refuses only a leading hyphen, control or invisible characters and
 * excess length, and leaves the other checks to Git.
 */
export const RevisionSchema = WellFormedSchema.trim().regex(
  /^[^\p{C}-]\P{C}{0,199}$/u,
  'Expected a branch, a tag or a commit',
);

export const ShellCommandSchema = WellFormedSchema.trim()
  .regex(/^[^\0]+$/, 'Expected a command')
  .max(16_384);

export const CommitMessageSchema = WellFormedSchema.trim()
  .regex(/^[^\0]+$/, 'Expected a commit message')
  .max(65_536);

export const WorktreeOptionSchema = z.union([
  z.boolean(),
  z.strictObject({
    /** The branch, tag or commit from which the worktree starts. The checkout's HEAD unless set. */
    base: RevisionSchema.optional(),
    /** The name of the worktree's new branch. `hq/` and the thread's name unless set. */
    branch: RevisionSchema.optional(),
    /** Starts from the checkout's uncommitted work, which becomes the branch's first commit. */
    withChanges: z.boolean().optional(),
    /** Starts from the present files of the thread with this ID, committed or not. */
    fromThreadId: IdSchema.optional(),
    /** With false, the configured set-up commands do not run. Files are still copied. */
    setup: z.boolean().optional(),
  }),
]);
export type IWorktreeOption = z.infer<typeof WorktreeOptionSchema>;

export const WorktreeSchema = z.object({
  path: z.string(),
  /** Where the agent works: `path`, or the folder in it that corresponds to the thread's workspace. */
  workingDirectory: z.string(),
  branch: z.string(),
  /** The top folder of the checkout that the worktree was made from, and is merged into. */
  repositoryRoot: z.string(),
  baseCommit: z.string(),
  /** The branch that `repositoryRoot` had checked out when the worktree was made. Null for a detached HEAD. */
  baseBranch: z.string().nullable(),
  isRemoved: z.boolean(),
  /** What went wrong when the worktree was last created, such as a post-checkout hook that failed. */
  warning: z.string().optional(),
  /**
   * How far the set-up got. It is `pending` until it has ended. After `untrusted` and `skipped` its commands did not
   * run. Absent on a worktree that was made before there was any set-up.
   */
  setup: z.enum(['pending', 'done', 'failed', 'untrusted', 'skipped']).optional(),
  /** Set when the worktree was asked for without its set-up commands. */
  skipsCommands: z.boolean().optional(),
  /** The ports that no other worktree has, and the configured variables that get the first of them. */
  ports: z.object({ first: z.int(), last: z.int(), variables: z.array(z.string()) }).optional(),
  /** Set when `baseCommit` holds the work that was uncommitted in the checkout. */
  hasCarriedChanges: z.boolean().optional(),
  /** The Git tree of the files that the worktree starts with, where those are not `baseCommit`'s. */
  startTree: z.string().optional(),
  /** The full name of the branch that `base` named, if it named one. An update and a pull request go by it. */
  startRef: z.string().optional(),
  /** The worktree whose files this one started from. */
  sourcePath: z.string().optional(),
  pullRequest: z.object({ number: z.int(), url: z.string() }).optional(),
});
export type IWorktree = z.infer<typeof WorktreeSchema>;

export const WorktreeStatusSchema = WorktreeSchema.extend({
  threadId: z.string(),
  name: z.string(),
  provider: z.string(),
  /** Whether the worktree's folder is gone. Opening the thread creates it again from its branch. */
  isMissing: z.boolean(),
  /**
   * The branch that the worktree has checked out now, which differs from `branch` after a rename. Null if it has none,
   * or Git cannot tell.
   */
  currentBranch: z.string().nullable(),
  /**
   * How many files are changed or untracked. `unmergedCount` counts the commits that the person's checkout lacks. Each
   * is null when Git cannot tell.
   */
  uncommittedCount: z.int().nullable(),
  unmergedCount: z.int().nullable(),
  /** Whether it has had commits, and the person's branch now has all of its work, even if by a squash. */
  isMerged: z.boolean(),
});
export type IWorktreeStatus = z.infer<typeof WorktreeStatusSchema>;

export const ChangedFileSchema = z.object({
  /** The file's path, relative to the top of the repository. */
  path: z.string(),
  oldPath: z.string().nullable(),
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  isBinary: z.boolean(),
  added: z.int(),
  removed: z.int(),
  /** The file's part of a Git patch, with the header. Null when it was left out for size. */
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
  /** How many files differ, including those that were left out of `files`. */
  fileCount: z.int(),
  /** Whether a file, or a file's `diff`, was left out. */
  isTruncated: z.boolean(),
};
export type IComparison = z.infer<z.ZodObject<typeof comparisonFields>>;

export const TurnDiffSchema = z.object({
  threadId: z.string(),
  /** The action ID of the turn's input. This and `turnId` are null in the diff of a whole thread. */
  actionId: z.string().nullable(),
  turnId: z.string().nullable(),
  ...comparisonFields,
  /** Whether the diff ends at a checkpoint. If not, it ends at the files as they were later, or are now. */
  isFinal: z.boolean(),
  /** What the diff cannot show: turns that have no checkpoint, and changed files that no checkpoint records. */
  warnings: z.array(z.string()),
});
export type ITurnDiff = z.infer<typeof TurnDiffSchema>;

export const CommitSummarySchema = z.object({ id: z.string(), author: z.string(), subject: z.string() });
export type ICommitSummary = z.infer<typeof CommitSummarySchema>;

const previewFields = {
  threadId: z.string(),
  /** A hash of exactly this change. An action with it as `expectedDigest` is refused if it would do anything else. */
  digest: z.string(),
  /** Sentences to show with the preview, about effects that its lists of files and commits do not reveal. */
  warnings: z.array(z.string()),
};

export const MergePreviewSchema = z.object({
  kind: z.literal('worktree-merge'),
  ...previewFields,
  branch: z.string(),
  /** The branch into which the work is merged. Null when there is none. */
  into: z.string().nullable(),
  /** The commits that the branch `into` gains, newest first, besides those that the merge itself creates. */
  commits: z.array(CommitSummarySchema),
  /** How the merge changes the files of the branch `into`. */
  ...comparisonFields,
  /**
   * The files that have content in `commits` that the diff does not show, such as one that was committed and then
   * deleted.
   */
  historyOnly: z.array(z.string()),
  /** Whether `commits` are replaced by a single one. */
  isSquash: z.boolean(),
  /** Whether there is nothing to merge. */
  isEmpty: z.boolean(),
  /** Why the merge would be refused. After a conflict, `files` has the worktree's side alone. */
  refusal: z.string().nullable(),
});
export type IMergePreview = z.infer<typeof MergePreviewSchema>;

export const UndoPreviewSchema = z.object({
  kind: z.literal('thread-undo'),
  ...previewFields,
  /** The action ID of the turn, or of the earlier undo, whose changes are reverted. */
  actionId: z.string(),
  /** A name for the undone turn to show a person, as in "turn 2 of 3 (action ID)". */
  subject: z.string(),
  /** Later turns that changed no recorded file but ran commands, by action ID. Empty when the request named a turn. */
  skipped: z.array(z.string()),
  ...comparisonFields,
  /** The files that the undo would delete or overwrite, and that the agent is not known to have written. */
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
  /** The uncommitted files and folders that the removal would lose. A folder ends in a slash. */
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
    {
      threadId,
      ...turnChoiceFields,
      againstThreadId: IdSchema.optional().describe("Compare with this thread's worktree"),
    },
    TurnDiffSchema,
  ),
  'thread-undo-preview': httpCommand('Show what thread-undo would do', { threadId, ...undoFields }, UndoPreviewSchema),
  'worktree-merge-preview': httpCommand(
    'Show what worktree-merge would do',
    {
      threadId,
      into: RevisionSchema.optional().describe('The branch that is checked out, if it is another by now'),
      squash: z.boolean().optional().describe('As one commit'),
    },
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
