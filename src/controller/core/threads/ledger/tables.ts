import { field } from '../../store/records.ts';

/**
 * The ledger's tables. `position` is the order of admission. Inputs and results have a table of their own, so that a
 * receipt stays small.
 */
export const LEDGER_TABLES: readonly string[] = [
  `CREATE TABLE hq_thread (position INTEGER PRIMARY KEY, thread_id TEXT NOT NULL, record TEXT NOT NULL,
    ${field('name', 'name')}, ${field('pending_name', 'pendingName')}, ${field('state', 'state')},
    ${field('held_by', 'heldBy')},
    ${field('provider', 'provider')}, ${field('native_id', 'nativeId')}, ${field('workspace_root', 'workspaceRoot')}) STRICT`,
  'CREATE UNIQUE INDEX hq_thread_by_id ON hq_thread (thread_id)',
  "CREATE UNIQUE INDEX hq_thread_by_name ON hq_thread (name) WHERE state != 'failed'",
  'CREATE UNIQUE INDEX hq_thread_by_pending_name ON hq_thread (pending_name) WHERE pending_name IS NOT NULL',
  'CREATE UNIQUE INDEX hq_thread_by_native_id ON hq_thread (provider, native_id)',
  'CREATE INDEX hq_thread_by_holder ON hq_thread (held_by) WHERE held_by IS NOT NULL',
  'CREATE INDEX hq_thread_by_state ON hq_thread (state)',
  'CREATE INDEX hq_thread_by_workspace ON hq_thread (workspace_root)',

  `CREATE TABLE hq_action (position INTEGER PRIMARY KEY, id TEXT NOT NULL, thread_id TEXT REFERENCES hq_thread (thread_id),
    stage TEXT NOT NULL, is_paused INTEGER NOT NULL, record TEXT NOT NULL) STRICT`,
  'CREATE UNIQUE INDEX hq_action_by_id ON hq_action (id)',
  'CREATE INDEX hq_action_by_thread ON hq_action (thread_id)',
  "CREATE INDEX hq_action_unfinished ON hq_action (thread_id, stage, is_paused) WHERE stage != 'final'",
  `CREATE TABLE hq_action_body (action_id TEXT NOT NULL REFERENCES hq_action (id), part TEXT NOT NULL,
    record TEXT NOT NULL) STRICT`,
  'CREATE UNIQUE INDEX hq_action_body_by_action ON hq_action_body (action_id, part)',

  `CREATE TABLE hq_approval (position INTEGER PRIMARY KEY, id TEXT NOT NULL,
    thread_id TEXT NOT NULL REFERENCES hq_thread (thread_id), record TEXT NOT NULL,
    ${field('state', 'state')}, ${field('reply_action_id', 'replyActionId')}) STRICT`,
  'CREATE UNIQUE INDEX hq_approval_by_id ON hq_approval (id)',
  'CREATE INDEX hq_approval_by_thread ON hq_approval (thread_id)',
  'CREATE INDEX hq_approval_by_thread_state ON hq_approval (thread_id, state)',
  'CREATE INDEX hq_approval_by_state ON hq_approval (state)',
  'CREATE INDEX hq_approval_by_reply ON hq_approval (reply_action_id) WHERE reply_action_id IS NOT NULL',
];
