import { conflict, type IErrorBody } from '../../../shared/base/errors.ts';
import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { IBrowserReceipt } from '../../contracts/browser-actions/browser.ts';
import { findReceipt, getRecord, isHidden, withBodies } from '../../core/store.ts';

/**
 * The table of browser actions. For an action that sends an input, `thread_id` and `fingerprint` identify that input,
 * so that history can tell that an operator wrote it.
 */
export const BROWSER_ACTION_TABLES: readonly string[] = [
  `CREATE TABLE hq_browser_action (id TEXT PRIMARY KEY, operator_id TEXT NOT NULL, digest TEXT NOT NULL,
    native_action_id TEXT NOT NULL, thread_id TEXT, fingerprint TEXT, record TEXT NOT NULL) STRICT`,
  'CREATE UNIQUE INDEX hq_browser_action_by_native_action ON hq_browser_action (native_action_id)',
];

type IRecord = Omit<IBrowserReceipt, 'nativeReceipt'>;

export interface IBrowserActionQuery {
  id: string;
  operatorId: string;
  /** Identifies the current run of the controller. It changes with each restart. */
  runtimeEpoch: string;
}

export interface IBrowserAdmission extends IBrowserActionQuery, Pick<IRecord, 'commandKind' | 'nativeActionId'> {
  digest: string;
  input: { threadId: string; fingerprint: string } | null;
  /** Why the action must be refused if it is new. Null if it may be recorded. */
  refusal: string | null;
}

function readBrowserAction(
  db: IDatabase,
  { id, operatorId, runtimeEpoch }: IBrowserActionQuery,
): IBrowserReceipt | null {
  const sql = 'SELECT record FROM hq_browser_action WHERE id = ? AND operator_id = ?';
  const record = getRecord<IRecord>(db, sql, id, operatorId);
  if (!record) return null;
  const native = findReceipt(db, record.nativeActionId);
  const isCutOff = record.delivery === 'submitted' && record.runtimeEpoch !== runtimeEpoch;
  return {
    ...record,
    delivery: isCutOff ? 'uncertain' : record.delivery,
    nativeReceipt: native && !isHidden(db, native.threadId ?? '') ? withBodies(db, native) : null,
  };
}

/** Gives the receipt of a repeat, or else records the action and gives null. */
function admitBrowserAction(db: IDatabase, admission: IBrowserAdmission): IBrowserReceipt | null {
  const { id, operatorId, digest, runtimeEpoch, commandKind, nativeActionId, input, refusal } = admission;
  const known = db.get<{ digest: string }>('SELECT digest FROM hq_browser_action WHERE id = ?', id);
  if (known?.digest === digest) return readBrowserAction(db, admission);
  if (known)
    throw conflict(`Action ID ${id} was already used with other content or by another operator. Use a new ID.`);
  if (refusal) throw conflict(refusal);
  const now = Date.now();
  const state = { delivery: 'submitted', failure: null, createdAt: now, updatedAt: now } as const;
  const record: IRecord = { id, runtimeEpoch, commandKind, nativeActionId, ...state };
  db.run(
    'INSERT INTO hq_browser_action VALUES (?, ?, ?, ?, ?, ?, ?)',
    ...[
      id,
      operatorId,
      digest,
      nativeActionId,
      input?.threadId ?? null,
      input?.fingerprint ?? null,
      JSON.stringify(record),
    ],
  );
  return null;
}

function settleBrowserAction(
  db: IDatabase,
  { failure, ...query }: IBrowserActionQuery & { failure: IErrorBody | null },
): IBrowserReceipt {
  const change = { delivery: failure ? 'uncertain' : 'acknowledged', failure, updatedAt: Date.now() };
  db.run(
    'UPDATE hq_browser_action SET record = json_patch(record, ?) WHERE id = ?',
    JSON.stringify({ ...change, failure: failure ?? undefined }),
    query.id,
  );
  return readBrowserAction(db, query) as IBrowserReceipt;
}

/** Of the given inputs, returns the IDs of those that a signed-in operator sent, to this thread and with this text. */
function matchOperatorInputs(
  db: IDatabase,
  { threadId, inputs }: { threadId: string; inputs: { actionId: string; fingerprint: string }[] },
): string[] {
  const sql = 'SELECT 1 FROM hq_browser_action WHERE native_action_id = ? AND thread_id = ? AND fingerprint = ?';
  return inputs.flatMap(({ actionId, fingerprint }) => (db.get(sql, actionId, threadId, fingerprint) ? actionId : []));
}

/** The operations that this feature runs in the store worker. */
export const BROWSER_ACTION_OPERATIONS = {
  readBrowserAction,
  admitBrowserAction,
  settleBrowserAction,
  matchOperatorInputs,
};

export type IBrowserActionOperations = typeof BROWSER_ACTION_OPERATIONS;
