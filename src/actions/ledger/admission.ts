import type { IActionCommandKind, IActionCommandOf } from '../../contracts/actions.ts';
import type { IReceiptSummary } from '../../contracts/receipts.ts';
import type { IDatabase } from '../../platform/sqlite.ts';
import type { IEffect } from './effects.ts';
import type { IThreadRecord } from './threads.ts';

/** How an accepted command starts out. */
export interface IAdmission extends Partial<Pick<IReceiptSummary, 'turnId' | 'relatedActionId'>> {
  thread: IThreadRecord;
  /** `acknowledged` is for a command that is done once it is recorded. */
  delivery: 'queued' | 'submitted' | 'acknowledged';
  effects?: IEffect[];
}

/** Decides on one kind of command. It throws to refuse, and then nothing at all is recorded. */
export type IAdmitter<Kind extends IActionCommandKind> = (
  db: IDatabase,
  command: IActionCommandOf<Kind>,
  actionId: string,
) => IAdmission;
