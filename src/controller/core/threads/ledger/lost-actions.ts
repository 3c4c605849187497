// Keeps the actions whose records a damaged database has lost from running a second time.

import { conflict, HqError } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { inDoubt } from '../../../contracts/doubt.ts';
import type { IActionCommandKind } from '../../../contracts/threads/actions.ts';
import type { IReceiptSummary } from '../../../contracts/threads/receipts.ts';
import { findReceipt, saveReceipt } from './receipts.ts';

const LOST = new HqError(
  'JG_AGENT_HQ_STORAGE_INVALID',
  'The database lost its record of this action, as when hq.sqlite-wal is deleted or damaged. It will not be sent again. "jg-agent-hq threads" lists what the agents saved.',
  { reason: 'ledger-lost' },
).toJSON();

export function lastActionPosition(db: IDatabase): number {
  return db.get<{ position: number | null }>('SELECT max(position) AS position FROM hq_action')?.position ?? 0;
}

/**
 * One line for each action recorded after this position, with its ID and kind. The lines are kept in a file outside the
 * database, so that `markLost` can tell which actions a damaged database has lost.
 */
export function noteActionsAfter(db: IDatabase, position: number): string[] {
  const sql = "SELECT id || ' ' || json_extract(record, '$.commandKind') AS note FROM hq_action WHERE position > ?";
  return db.all<{ note: string }>(sql, position).map(({ note }) => note);
}

/**
 * Takes lines from `noteActionsAfter`, gives each action in them that has no receipt an uncertain one, and returns how
 * many there were.
 */
export function markLost(db: IDatabase, notes: readonly string[]): number {
  let count = 0;
  for (const note of notes) {
    const [, id, commandKind] = note.match(/^([\da-f-]{36}) ([a-z-]+)$/) ?? [];
    if (!id || findReceipt(db, id)) continue;
    const now = Date.now();
    count++;
    saveReceipt(db, {
      id,
      commandKind: commandKind as IActionCommandKind,
      provider: null,
      threadId: null,
      nativeId: null,
      turnId: null,
      delivery: 'uncertain',
      completion: null,
      controlState: null,
      failure: LOST,
      isPaused: false,
      relatedActionId: null,
      rule: null,
      digest: '',
      createdAt: now,
      updatedAt: now,
    });
  }
  return count;
}

/**
 * Throws for the receipt of an action whose record was lost. Its command is unknown, so a repeat can be neither matched
 * nor run.
 */
export function refuseIfLost({ id, failure }: IReceiptSummary): void {
  if (failure && failure.reason === LOST.reason) throw inDoubt(conflict(failure.message), id);
}
