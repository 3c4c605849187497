import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IActionCommandKind, IActionCommandOf } from '../../../contracts/threads/actions.ts';
import type { IPreparedInput } from '../../../contracts/threads/inputs.ts';
import type { IReceiptSummary } from '../../../contracts/threads/receipts.ts';
import type { IWorktreePlan } from './admit-files.ts';
import type { IEffect } from './effects.ts';
import type { IThreadRecord } from './threads.ts';

/** A command that has passed the checks outside the store, with what those worked out. */
export type IPreparedCommand<Kind extends IActionCommandKind = IActionCommandKind> = Kind extends 'message' | 'queue'
  ? { kind: Kind; threadId: string; input: IPreparedInput }
  : Kind extends 'reply'
    ? IActionCommandOf<'reply'> & { rule?: string | null; newRules?: string[] }
    : Kind extends 'thread-adopt'
      ? IActionCommandOf<'thread-adopt'> & { title: string | null; preview: string | null }
      : Kind extends 'thread-create'
        ? IActionCommandOf<'thread-create'> & { worktreePlan?: IWorktreePlan | undefined }
        : IActionCommandOf<Kind>;

/** How an accepted command starts out. */
export interface IAdmission extends Partial<Pick<IReceiptSummary, 'turnId' | 'relatedActionId' | 'rule'>> {
  /** Null for a command to a provider as a whole. */
  thread: IThreadRecord | null;
  /** `acknowledged` is for a command that is done once it is recorded. */
  delivery: 'queued' | 'submitted' | 'acknowledged';
  effects?: IEffect[];
}

/** Decides on one kind of command. It throws to refuse, and then nothing at all is recorded. */
export type IAdmitter<Kind extends IActionCommandKind> = (
  db: IDatabase,
  command: IPreparedCommand<Kind>,
  actionId: string,
) => IAdmission;
