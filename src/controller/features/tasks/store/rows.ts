import { HqError } from '../../../../shared/base/errors.ts';
import type { IDatabase, ISqlValue } from '../../../../shared/node/sqlite.ts';
import type {
  IGrant,
  IMember,
  IMessage,
  INotification,
  IOperation,
  IReport,
  IStream,
  ISubscription,
  ITask,
  IWorkRequest,
} from '../../../contracts/tasks/records.ts';
import type { IBlockedReason } from '../../../contracts/tasks/values.ts';
import { allRecords, getRecord } from '../../../core/store.ts';

/** A member as it is stored. Its name and provider are read from its thread. */
export type IMemberRecord = Omit<IMember, 'name' | 'provider'>;

export interface IRequestRecord extends IWorkRequest {
  internal: {
    /** Rises with each save, so that a turn that was prepared from an older record is not sent. */
    revision: number;
    /**
     * Whether the host asked for the next turn. Such a turn runs without `automaticDispatch`, and does not count
     * against `automaticTurnLimit`.
     */
    isAuthorized: boolean;
    /** Whether any turn has reached the agent. */
    hasStarted: boolean;
    /** The ID of the message that answers the task request's question, for its next turn to carry. */
    inputMessageId: string | null;
    /** The messages that the turn under way carries, until they are marked as delivered. */
    carriedMessageIds: string[];
    /** What kept the task request's turn from being sent, as the main thread reported it. */
    obstacle: IBlockedReason | null;
    /** Whether the host has given up waiting to learn how the task request's uncertain turn ended. */
    isGivenUp: boolean;
  };
}

/** A message whose subscribers are still being notified. Only those that were subscribed when it was published are. */
export interface IFanout {
  taskId: string;
  messageId: string;
  streamId: string;
  exceptAgentId: string | null;
  /** The position of the last subscription that was notified. `until` is that of the last one to notify. */
  after: number;
  until: number;
}

/** A table of JSON records, each under a key. */
export class Rows<Row extends object> {
  readonly table: string;
  readonly #noun: string;
  readonly #keyOf: (row: Row) => string;

  constructor(noun: string, keyOf: (row: Row) => string) {
    this.table = `hq_${noun}`;
    this.#noun = noun;
    this.#keyOf = keyOf;
  }

  find(db: IDatabase, ...key: (string | null)[]): Row | undefined {
    return getRecord(db, `SELECT record FROM ${this.table} WHERE key = ?`, key.join(' '));
  }

  /** Reads a row that must exist, because its key came from the store itself. */
  get(db: IDatabase, ...key: (string | null)[]): Row {
    return this.find(db, ...key) as Row;
  }

  /** Reads a row of this task, or throws. Another task's row is reported as not found. */
  require(db: IDatabase, taskId: string, ...key: string[]): Row {
    const row = this.find(db, ...key);
    if (row && 'taskId' in row && row.taskId === taskId) return row;
    throw new HqError('JG_AGENT_HQ_NOT_FOUND', `This task has no ${this.#noun} ${key.at(-1)}.`);
  }

  /** The rows that meet a SQL condition, oldest first. */
  where(db: IDatabase, condition: string, ...values: ISqlValue[]): Row[] {
    return allRecords(db, `SELECT record FROM ${this.table} WHERE ${condition} ORDER BY +position`, ...values);
  }

  count(db: IDatabase, condition: string, ...values: ISqlValue[]): number {
    return (
      db.get<{ count: number }>(`SELECT count(*) AS count FROM ${this.table} WHERE ${condition}`, ...values)?.count ?? 0
    );
  }

  lastPosition(db: IDatabase): number {
    return db.get<{ last: number | null }>(`SELECT max(position) AS last FROM ${this.table}`)?.last ?? 0;
  }

  save(db: IDatabase, row: Row): Row {
    const sql = `INSERT INTO ${this.table} (key, record) VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET record = excluded.record`;
    db.run(sql, this.#keyOf(row), JSON.stringify(row));
    return row;
  }

  /** Saves a row as the table's newest. */
  moveToEnd(db: IDatabase, row: Row): Row {
    const sql = `INSERT OR REPLACE INTO ${this.table} (position, key, record) VALUES (?, ?, ?)`;
    db.run(sql, this.lastPosition(db) + 1, this.#keyOf(row), JSON.stringify(row));
    return row;
  }

  remove(db: IDatabase, row: Row): void {
    db.run(`DELETE FROM ${this.table} WHERE key = ?`, this.#keyOf(row));
  }
}

const byId = ({ id }: { id: string }): string => id;

export const TASKS: Rows<ITask> = new Rows<ITask>('task', byId);
export const MEMBERS: Rows<IMemberRecord> = new Rows('member', (row) => `${row.taskId} ${row.agentId}`);
export const STREAMS: Rows<IStream> = new Rows<IStream>('stream', byId);
export const SUBSCRIPTIONS: Rows<ISubscription> = new Rows('subscription', (row) => `${row.streamId} ${row.agentId}`);
export const GRANTS: Rows<IGrant> = new Rows<IGrant>('grant', byId);
export const MESSAGES: Rows<IMessage> = new Rows<IMessage>('message', byId);
export const NOTIFICATIONS: Rows<INotification> = new Rows('notification', (row) => `${row.agentId} ${row.messageId}`);
export const FANOUTS: Rows<IFanout> = new Rows('fanout', (row) => row.messageId);
export const REQUESTS: Rows<IRequestRecord> = new Rows<IRequestRecord>('request', byId);
export const REPORTS: Rows<IReport> = new Rows<IReport>('report', byId);
export const OPERATIONS: Rows<IOperation> = new Rows<IOperation>('operation', byId);

/** The task request, in any task, whose turn an agent is running. */
export function currentRequestOf(db: IDatabase, agentId: string): IRequestRecord | undefined {
  return REQUESTS.where(db, 'assignee = ? AND current_action IS NOT NULL', agentId)[0];
}

export const IS_UNFINISHED =
  "state IN ('open', 'pending', 'running', 'waiting-children', 'needs-input', 'paused', 'interrupted', 'uncertain')";

export function unfinishedRequests(db: IDatabase, taskId: string): IRequestRecord[] {
  const source = `hq_request INDEXED BY hq_request_by_state WHERE task_id = ? AND ${IS_UNFINISHED}`;
  return allRecords(db, `SELECT record FROM ${source} ORDER BY +position`, taskId);
}
