// Stores what each turn spent on each model. The rows are small, and pruning leaves them.

import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { ITokenUsage } from '../../../contracts/threads/receipts.ts';
import type { ICost, ISpending } from '../../../contracts/threads/spending.ts';
import { addSpending, NOTHING_SPENT, tokensOf } from '../../../contracts/threads/spending-sums.ts';
import { allRecords } from '../../store/records.ts';
import { IS_VISIBLE } from '../../store/visibility.ts';

export const SPENDING_TABLES: readonly string[] = [
  `CREATE TABLE hq_spending (position INTEGER PRIMARY KEY, thread_id TEXT NOT NULL, turn_id TEXT NOT NULL,
    action_id TEXT, began_at INTEGER NOT NULL, record TEXT NOT NULL) STRICT`,
  'CREATE UNIQUE INDEX hq_spending_by_turn ON hq_spending (thread_id, turn_id)',
];

/** What a turn has spent on one model. */
export interface IModelCost {
  model: string | null;
  usage: Omit<ITokenUsage, 'scope'>;
  cost: ICost | null;
}

export interface ITurnSpending {
  models: IModelCost[];
  /** False while the turn runs, and for good if it was cut off or its agent gave no count. */
  isComplete: boolean;
}

export interface ITurnKey {
  threadId: string;
  turnId: string;
  actionId: string | null;
}

/** Replaces what a turn is known to have spent. */
export function saveSpending(db: IDatabase, { threadId, turnId, actionId }: ITurnKey, spending: ITurnSpending): void {
  db.run(
    `INSERT INTO hq_spending (thread_id, turn_id, action_id, began_at, record) VALUES (?, ?, ?, ?, ?)
     ON CONFLICT (thread_id, turn_id) DO UPDATE SET record = excluded.record, action_id = coalesce(action_id, excluded.action_id)`,
    threadId,
    turnId,
    actionId,
    Date.now(),
    JSON.stringify(spending),
  );
}

/** Notes that a turn was lost, so that sums which include it say that they are incomplete. */
export function noteUncounted(db: IDatabase, key: ITurnKey): void {
  if (!db.get('SELECT 1 FROM hq_spending WHERE thread_id = ? AND turn_id = ?', key.threadId, key.turnId))
    saveSpending(db, key, { models: [], isComplete: false });
}

export function toSpending({ usage, cost }: IModelCost): ISpending {
  const { inputTokens, outputTokens } = usage;
  return { ...NOTHING_SPENT, inputTokens, outputTokens, ...(cost ?? { unpricedTokens: tokensOf(usage) }) };
}

/** What these inputs spent in these threads, with the turns that the agents began by themselves since a time. */
export function spendingOf(db: IDatabase, threadIds: string[], actionIds: string[], since: number): ISpending {
  const turns = allRecords<ITurnSpending>(
    db,
    `SELECT record FROM hq_spending WHERE thread_id IN (SELECT value FROM json_each(?))
     AND (action_id IN (SELECT value FROM json_each(?)) OR (action_id IS NULL AND began_at >= ?))`,
    JSON.stringify(threadIds),
    JSON.stringify(actionIds),
    since,
  );
  const isIncomplete = turns.some(({ isComplete }) => !isComplete);
  return turns.flatMap(({ models }) => models.map(toSpending)).reduce(addSpending, { ...NOTHING_SPENT, isIncomplete });
}

/** What the turns of one thread spent on one model in one quarter of an hour. Every time zone's day begins on one. */
export interface ISpendingSlice extends Required<Pick<ITokenUsage, 'cachedInputTokens' | 'cacheWriteInputTokens'>> {
  threadId: string;
  at: number;
  model: string | null;
  inputTokens: number;
  outputTokens: number;
  usd: number | null;
  isEstimate: number;
  isIncomplete: number;
}

const QUARTER_HOUR_MS = 900_000;

export function sliceSpending(db: IDatabase, since: number, threadId: string | undefined): ISpendingSlice[] {
  const counts = ['inputTokens', 'outputTokens', 'cachedInputTokens', 'cacheWriteInputTokens'];
  return db.all(
    `SELECT thread_id AS threadId, began_at / ${QUARTER_HOUR_MS} * ${QUARTER_HOUR_MS} AS at, value ->> 'model' AS model,
       ${counts.map((name) => `total(value ->> '$.usage.${name}') AS ${name}`).join(', ')},
       sum(value ->> '$.cost.usd') AS usd, total(value ->> '$.cost.isEstimate') AS isEstimate,
       total(NOT record ->> 'isComplete') AS isIncomplete
     FROM hq_spending LEFT JOIN json_each(record, '$.models')
     WHERE began_at >= ? AND thread_id = coalesce(?, thread_id) AND ${IS_VISIBLE}
     GROUP BY threadId, at, model, value ->> 'cost' IS NULL`,
    since,
    threadId ?? null,
  );
}
