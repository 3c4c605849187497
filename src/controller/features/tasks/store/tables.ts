import { field } from '../../../core/store.ts';

function table(name: string, columns: string[]): string {
  return `CREATE TABLE ${name} (position INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, record TEXT NOT NULL, ${columns.join(', ')}) STRICT`;
}

const TASK = field('task_id', 'taskId');
const AGENT = field('agent_id', 'agentId');
const STREAM = field('stream_id', 'streamId');

/**
 * The tasks' tables. SQLite appends `position` to every index, so each index also serves a list in newest-first order.
 */
export const TASK_TABLES: readonly string[] = [
  table('hq_task', [field('owner', 'owner'), field('workspace_root', 'workspaceRoot')]),
  'CREATE INDEX hq_task_by_owner ON hq_task (owner)',
  table('hq_member', [TASK, AGENT, field('state', 'state')]),
  'CREATE INDEX hq_member_by_task ON hq_member (task_id)',
  'CREATE INDEX hq_member_by_agent ON hq_member (agent_id)',
  table('hq_stream', [TASK, field('name', 'name')]),
  'CREATE INDEX hq_stream_by_task ON hq_stream (task_id)',
  'CREATE INDEX hq_stream_by_name ON hq_stream (task_id, name COLLATE NOCASE)',
  table('hq_subscription', [TASK, AGENT, STREAM, field('is_subscribed', 'isSubscribed')]),
  'CREATE INDEX hq_subscription_by_stream ON hq_subscription (stream_id, is_subscribed)',
  'CREATE INDEX hq_subscription_by_agent ON hq_subscription (task_id, agent_id, is_subscribed)',
  table('hq_grant', [TASK]),
  'CREATE INDEX hq_grant_by_task ON hq_grant (task_id)',

  table('hq_message', [TASK, STREAM]),
  'CREATE INDEX hq_message_by_task ON hq_message (task_id)',
  'CREATE INDEX hq_message_by_stream ON hq_message (stream_id)',
  "CREATE VIRTUAL TABLE hq_message_words USING fts5 (scope, summary, body, report, content = '', tokenize = 'ascii')",
  table('hq_notification', [TASK, AGENT, field('acknowledged_at', 'acknowledgedAt')]),
  'CREATE INDEX hq_notification_by_agent ON hq_notification (task_id, agent_id)',
  'CREATE INDEX hq_notification_open ON hq_notification (task_id, agent_id) WHERE acknowledged_at IS NULL',
  table('hq_fanout', [TASK]),

  table('hq_request', [
    TASK,
    field('state', 'state'),
    field('assignee', 'assigneeAgentId'),
    field('parent_id', 'parentRequestId'),
    field('pending_action', 'pendingActionId'),
    field('current_action', 'currentActionId'),
    field('blocked', 'dispatchBlockedReason'),
  ]),
  'CREATE INDEX hq_request_by_task ON hq_request (task_id)',
  'CREATE INDEX hq_request_by_state ON hq_request (task_id, state)',
  'CREATE INDEX hq_request_by_assignee ON hq_request (task_id, assignee)',
  'CREATE INDEX hq_request_by_parent ON hq_request (parent_id) WHERE parent_id IS NOT NULL',
  'CREATE INDEX hq_request_pending ON hq_request (assignee) WHERE pending_action IS NOT NULL',
  'CREATE INDEX hq_request_ready ON hq_request (assignee) WHERE pending_action IS NOT NULL AND blocked IS NULL',
  'CREATE UNIQUE INDEX hq_request_current ON hq_request (assignee) WHERE current_action IS NOT NULL',
  table('hq_report', [TASK]),
  'CREATE TABLE hq_report_body (report_id TEXT PRIMARY KEY, body BLOB NOT NULL) STRICT',
  table('hq_operation', [TASK]),
];
