import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IActionCommandKind, IActionCommandOf } from '../../../contracts/threads/actions.ts';
import type { IPreparedInput } from '../../../contracts/threads/inputs.ts';
import type { IActionReceipt, IReceiptSummary } from '../../../contracts/threads/receipts.ts';
import type { IWorktree } from '../../../contracts/worktrees/worktrees.ts';
import type { IEffect } from './effects.ts';
import type { ISealedChange } from './setup.ts';
import type { IThreadRecord } from './threads.ts';

/** A command that has passed the checks on the main thread, with the values that those checks computed. */
export type IPreparedCommand<Kind extends IActionCommandKind = IActionCommandKind> = Kind extends 'message' | 'queue'
  ? { kind: Kind; threadId: string; input: IPreparedInput } & ISealedChange
  : Kind extends 'reply'
    ? IActionCommandOf<'reply'> & { rule?: string | null; newRules?: string[] }
    : Kind extends 'thread-adopt'
      ? IActionCommandOf<'thread-adopt'> & { title: string | null; preview: string | null }
      : Kind extends 'thread-create'
        ? ISealed<'thread-create'> & { worktreePlan?: IWorktreePlan | undefined }
        : Kind extends 'thread-update' | 'thread-handoff'
          ? ISealed<Kind>
          : Kind extends 'thread-fork'
            ? IActionCommandOf<Kind> & { worktreePlan?: IWorktreePlan | undefined }
            : IActionCommandOf<Kind>;

type ISealed<Kind extends IActionCommandKind> = Omit<IActionCommandOf<Kind>, keyof ISealedChange> & ISealedChange;

/**
 * What accepting a command results in: the first state of its receipt, the changed thread, and the provider calls or
 * file changes to make after the commit.
 */
export interface IAdmission extends Partial<Pick<IReceiptSummary, 'turnId' | 'relatedActionId' | 'rule'>> {
  /** Null for a command that concerns a provider and no thread, such as a sign-in. */
  thread: IThreadRecord | null;
  /** The receipt's first delivery state. `acknowledged` is for a command that is done as soon as it is recorded. */
  delivery: 'queued' | 'submitted' | 'acknowledged';
  effects?: IEffect[];
}

/**
 * Decides whether to admit one kind of command. It throws to refuse the command, and then nothing at all is recorded.
 */
export type IAdmitter<Kind extends IActionCommandKind> = (
  db: IDatabase,
  command: IPreparedCommand<Kind>,
  actionId: string,
) => IAdmission;

/**
 * The details of a new worktree that are known before its thread has a name, from which its folder and branch are
 * derived.
 */
export interface IWorktreePlan
  extends Pick<
    IWorktree,
    | 'repositoryRoot'
    | 'baseCommit'
    | 'baseBranch'
    | 'startTree'
    | 'startRef'
    | 'sourcePath'
    | 'hasCarriedChanges'
    | 'skipsCommands'
  > {
  /** The folder that holds the worktrees of this workspace. */
  folder: string;
  /** The path from the top of the repository to the workspace. */
  subfolder: string;
  branch: string | undefined;
  takenBranches: string[];
}

/**
 * What each feature's `IActionGate.prepare` returned for an action, keyed by the feature's name. The feature's
 * `ILedgerGate` gets it in the transaction that records the action.
 */
export type IClearances = Readonly<Record<string, unknown>>;

export interface IActionIdentity {
  id: string;
  digest: string;
}

export interface IAdmitting extends IActionIdentity {
  command: IPreparedCommand;
  fingerprint?: string | undefined;
  clearances?: IClearances | undefined;
}

export interface IAdmitted {
  receipt: IActionReceipt;
  effects: IEffect[];
}

/**
 * For each kind of action, the function that accepts or refuses it. `admit.ts` builds this table from several partial
 * ones, so a missing kind is a type error there.
 */
export type IAdmitters = { [Kind in IActionCommandKind]: IAdmitter<Kind> };
