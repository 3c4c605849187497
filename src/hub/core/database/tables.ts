// The row type of every table, for Kysely. The SQL that creates them is in migrations.ts.

import type { Kysely, SelectQueryBuilder } from 'kysely';
import type {
  IHubAuditEntry,
  IHubDevice,
  IHubErasureReason,
  IHubEvent,
  IHubLocale,
  IHubRole,
  IHubSession,
} from '../../contracts/index.ts';

// Both databases hold the same three kinds of value: text, 32-bit integers and null. Times are ISO text, JSON is text,
// and a secret is stored only as its hash.

export interface IUserRow {
  id: string;
  email: string;
  display_name: string;
  /** Null for an account that the operator created, until its link is used. */
  password_hash: string | null;
  password_version: number;
  created_at: string;
}

export interface IDeviceRow extends IHubDevice {
  user_id: string;
  token_hash: string;
  /** `browser_hash` and `expires_at` are set only for a browser. */
  browser_hash: string | null;
  expires_at: string | null;
}

/** A mailed sign-up or reset code. */
export interface ICodeRow {
  id: string;
  purpose: 'registration' | 'reset';
  email: string;
  locale: IHubLocale;
  browser_hash: string;
  idempotency_key: string;
  code_hash: string;
  /** The account's password version when the code was sent. Null if the address had no account. */
  password_version: number | null;
  state: 'sending' | 'sent' | 'spent';
  attempts: number;
  created_at: string;
  expires_at: string;
}

export interface ISessionRow extends Omit<IHubSession, 'role' | 'can_write'> {
  used_bytes: number;
}

export interface IEventRow extends Omit<IHubEvent, 'payload' | 'runtime_provenance' | 'content_revision' | 'deleted'> {
  payload: string;
  /**
   * JSON. Set only on an agent's events, and on the request of a turn that ran on a person's machine and was uploaded
   * afterwards.
   */
  runtime_provenance: string | null;
  /** The session's size before this event, which lets a query limit a page by size. */
  bytes_before: number;
  deleted_at: string | null;
  deleted_reason: IHubErasureReason | null;
}

/** The record that a write with an idempotency key has been done. */
export interface IReceiptRow {
  idempotency_key: string;
  user_id: string;
  project_id: string;
  session_id: string | null;
  operation: string;
  /**
   * A hash of the write's input. Null once the message is erased, since a short text could be guessed from its hash.
   */
  digest: string | null;
  /** The event that the write appended, or the first of them. */
  event_id: string | null;
}

export interface IRuntimeRow {
  id: string;
  device_id: string;
  user_id: string;
  project_id: string;
  harness: string;
  provider: string;
  model: string;
  execution_profiles: string | null;
  context_deletion_version: number;
  last_seen_at: string;
}

export interface IRequestRow {
  event_id: string;
  session_id: string;
  sequence: number;
  user_id: string;
  runtime_id: string;
  /**
   * `failed` means that the hub gave up on the request. Any response from the agent, even a failure, means `completed`.
   */
  state: 'open' | 'claimed' | 'paused' | 'completed' | 'failed';
  attempt_count: number;
  lease_expires_at: string | null;
  content_revision: number;
  /** The response, or the event that records the pause. */
  final_event_id: string | null;
}

export interface IInvitationRow {
  id: string;
  project_id: string;
  token_hash: string;
  role: IHubRole;
  created_by: string;
  created_at: string;
  expires_at: string;
  accepted_by: string | null;
}

export interface ITables {
  hub_migrations: { version: number };
  /** A table with a single row. `access_revision` counts the commits that may have changed who can read what. */
  hub_state: { pepper: string; public_url: string | null; access_revision: number };
  users: IUserRow;
  devices: IDeviceRow;
  device_grants: { id: string; device_id: string; token_hash: string; expires_at: string };
  /** A link without a user creates the first account. */
  account_links: { token_hash: string; user_id: string | null; expires_at: string };
  email_codes: ICodeRow;
  rate_counters: { name: string; used: number; expires_at: string };
  projects: { id: string; title: string; created_at: string };
  project_members: { project_id: string; user_id: string; role: IHubRole; joined_at: string };
  project_audit: IHubAuditEntry & { project_id: string };
  invitations: IInvitationRow;
  sessions: ISessionRow;
  session_member_visibility: { session_id: string; user_id: string; is_visible: 0 | 1; revision: number };
  /** A view. It is the only definition of who can read a session. */
  session_readers: { session_id: string; user_id: string; role: IHubRole };
  events: IEventRow;
  mentions: { event_id: string; user_id: string; project_id: string; created_at: string };
  receipts: IReceiptRow;
  runtimes: IRuntimeRow;
  agent_requests: IRequestRow;
  tickets: { token_hash: string; credential_hash: string; user_id: string; session_id: string; expires_at: string };
}

export type IDb = Kysely<ITables>;

/** A read-only query over one of core's tables, which a feature can join under an alias of its own. */
export type ISubquery<Table extends keyof ITables> = SelectQueryBuilder<ITables, Table, ITables[Table]>;

/** The current time plus an offset, in the format that the tables use. */
export function timestamp(laterMs: number = 0): string {
  return new Date(Date.now() + laterMs).toISOString();
}
