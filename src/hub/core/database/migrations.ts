// The hub's schema, as an ordered list of migrations.

import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import { HqError } from '../../../shared/base/errors.ts';
import type { IDb } from './tables.ts';

const FIRST_SCHEMA = `
CREATE TABLE hub_state (pepper TEXT NOT NULL, public_url TEXT, access_revision INTEGER NOT NULL);
CREATE TABLE users (
  id TEXT PRIMARY KEY, email TEXT NOT NULL UNIQUE, display_name TEXT NOT NULL, password_hash TEXT,
  password_version INTEGER NOT NULL, created_at TEXT NOT NULL);
CREATE TABLE devices (
  id TEXT PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE, kind TEXT NOT NULL,
  name TEXT NOT NULL, token_hash TEXT NOT NULL UNIQUE, browser_hash TEXT, created_at TEXT NOT NULL, expires_at TEXT);
CREATE INDEX devices_of_user ON devices (user_id);
CREATE TABLE device_grants (
  id TEXT PRIMARY KEY, device_id TEXT NOT NULL REFERENCES devices ON DELETE CASCADE, token_hash TEXT NOT NULL UNIQUE,
  expires_at TEXT NOT NULL);
CREATE TABLE account_links (
  token_hash TEXT PRIMARY KEY, user_id TEXT REFERENCES users ON DELETE CASCADE, expires_at TEXT NOT NULL);
CREATE TABLE email_codes (
  id TEXT PRIMARY KEY, purpose TEXT NOT NULL, email TEXT NOT NULL, locale TEXT NOT NULL, browser_hash TEXT NOT NULL,
  idempotency_key TEXT NOT NULL, code_hash TEXT NOT NULL, password_version INTEGER, state TEXT NOT NULL,
  attempts INTEGER NOT NULL, created_at TEXT NOT NULL, expires_at TEXT NOT NULL);
CREATE TABLE rate_counters (name TEXT PRIMARY KEY, used INTEGER NOT NULL, expires_at TEXT NOT NULL);
CREATE TABLE projects (id TEXT PRIMARY KEY, title TEXT NOT NULL, created_at TEXT NOT NULL);
CREATE TABLE project_members (
  project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
  user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE, role TEXT NOT NULL, joined_at TEXT NOT NULL,
  PRIMARY KEY (project_id, user_id));
CREATE INDEX projects_of_user ON project_members (user_id);
CREATE TABLE project_audit (
  project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, action TEXT NOT NULL, actor_user_id TEXT NOT NULL,
  subject_id TEXT NOT NULL, role TEXT, created_at TEXT NOT NULL);
CREATE INDEX audit_of_project ON project_audit (project_id, created_at);
CREATE TABLE invitations (
  id TEXT PRIMARY KEY, project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
  token_hash TEXT NOT NULL UNIQUE, role TEXT NOT NULL, created_by TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
  created_at TEXT NOT NULL, expires_at TEXT NOT NULL, accepted_by TEXT);
CREATE INDEX invitations_of_project ON invitations (project_id);
CREATE TABLE sessions (
  id TEXT PRIMARY KEY, project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, title TEXT NOT NULL,
  mode TEXT NOT NULL, state TEXT NOT NULL, visibility TEXT NOT NULL, creator_user_id TEXT NOT NULL,
  current_sequence INTEGER NOT NULL, content_revision INTEGER NOT NULL, visibility_revision INTEGER NOT NULL,
  used_bytes INTEGER NOT NULL, created_at TEXT NOT NULL, updated_at TEXT NOT NULL);
CREATE INDEX sessions_of_project ON sessions (project_id);
CREATE TABLE session_member_visibility (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE, is_visible INTEGER NOT NULL, revision INTEGER NOT NULL,
  PRIMARY KEY (session_id, user_id));
CREATE VIEW session_readers AS
  SELECT s.id AS session_id, m.user_id, m.role FROM sessions s
  JOIN project_members m ON m.project_id = s.project_id
  LEFT JOIN session_member_visibility v ON v.session_id = s.id AND v.user_id = m.user_id
  WHERE m.user_id = s.creator_user_id OR v.is_visible = 1 OR (v.is_visible IS NULL AND s.visibility = 'project');
CREATE TABLE events (
  id TEXT PRIMARY KEY, session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, sequence INTEGER NOT NULL,
  type TEXT NOT NULL, actor_user_id TEXT NOT NULL, actor_display_name TEXT NOT NULL, visibility TEXT NOT NULL,
  reply_to_event_id TEXT, payload TEXT NOT NULL, runtime_provenance TEXT, bytes_before INTEGER NOT NULL,
  created_at TEXT NOT NULL, deleted_at TEXT, deleted_reason TEXT, UNIQUE (session_id, sequence));
CREATE INDEX events_of_actor ON events (actor_user_id);
CREATE TABLE mentions (
  event_id TEXT NOT NULL, user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
  project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, created_at TEXT NOT NULL,
  PRIMARY KEY (event_id, user_id));
CREATE INDEX mentions_of_user ON mentions (user_id, project_id, created_at, event_id);
CREATE TABLE receipts (
  idempotency_key TEXT NOT NULL, user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
  project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
  session_id TEXT REFERENCES sessions ON DELETE CASCADE, operation TEXT NOT NULL, digest TEXT, event_id TEXT,
  PRIMARY KEY (idempotency_key, user_id));
CREATE INDEX receipts_of_session ON receipts (session_id);
CREATE TABLE runtimes (
  id TEXT PRIMARY KEY, device_id TEXT NOT NULL REFERENCES devices ON DELETE CASCADE, user_id TEXT NOT NULL,
  project_id TEXT NOT NULL, harness TEXT NOT NULL, provider TEXT NOT NULL, model TEXT NOT NULL,
  execution_profiles TEXT, context_deletion_version INTEGER NOT NULL, last_seen_at TEXT NOT NULL,
  UNIQUE (device_id, project_id, harness),
  FOREIGN KEY (project_id, user_id) REFERENCES project_members ON DELETE CASCADE);
CREATE INDEX runtimes_of_user ON runtimes (user_id);
CREATE TABLE agent_requests (
  event_id TEXT PRIMARY KEY, session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  sequence INTEGER NOT NULL, user_id TEXT NOT NULL, runtime_id TEXT NOT NULL, state TEXT NOT NULL,
  attempt_count INTEGER NOT NULL, lease_expires_at TEXT, content_revision INTEGER NOT NULL, final_event_id TEXT);
CREATE INDEX requests_by_state ON agent_requests (state, runtime_id);
CREATE INDEX requests_of_session ON agent_requests (session_id);
CREATE TABLE tickets (
  token_hash TEXT PRIMARY KEY, credential_hash TEXT NOT NULL, user_id TEXT NOT NULL, session_id TEXT NOT NULL,
  expires_at TEXT NOT NULL)`;

/** Add to the end, and never edit: a database at version N has run the first N. Each must work on both engines. */
const MIGRATIONS: ((db: IDb) => Promise<void>)[] = [
  async (db: IDb): Promise<void> => {
    for (const statement of FIRST_SCHEMA.split(';')) await sql.raw(statement).execute(db);
    const pepper = randomBytes(32).toString('hex');
    await db.insertInto('hub_state').values({ pepper, public_url: null, access_revision: 0 }).execute();
  },
];

export const SCHEMA_VERSION: number = MIGRATIONS.length;

/** Throws if a database or a backup was made by a newer version of the hub. */
export function requireKnownVersion(version: number, what: string): void {
  if (version > SCHEMA_VERSION) {
    const message = `${what} is at version ${version}, and this jg-agent-hq knows up to ${SCHEMA_VERSION}. Upgrade it.`;
    throw new HqError('JG_AGENT_HQ_UNAVAILABLE', message);
  }
}

/** Migrates a database to `target`, and returns the version that it had. Call it under the `WHOLE_HUB` lock. */
export async function migrate(db: IDb, target: number = SCHEMA_VERSION): Promise<number> {
  await sql`CREATE TABLE IF NOT EXISTS hub_migrations (version INTEGER PRIMARY KEY)`.execute(db);
  const found = (await db.selectFrom('hub_migrations').select('version').execute()).length;
  requireKnownVersion(found, "The hub's database");
  for (let version = found + 1; version <= target; version++) {
    await MIGRATIONS[version - 1]?.(db);
    await db.insertInto('hub_migrations').values({ version }).execute();
  }
  return found;
}
