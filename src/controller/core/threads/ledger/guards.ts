// Stores the limits on agents that must survive a restart: the controller's denials, and which agent opened which
// thread.

import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { ISessionSettings } from '../../../contracts/threads/settings.ts';
import { findThread, type IThreadRecord, requireThread } from './threads.ts';

export const GUARD_TABLES: readonly string[] = [
  'CREATE TABLE hq_denial (position INTEGER PRIMARY KEY, rule TEXT NOT NULL UNIQUE) STRICT',
  `CREATE TABLE hq_agent_thread (thread_id TEXT PRIMARY KEY REFERENCES hq_thread (thread_id),
    opener_id TEXT NOT NULL REFERENCES hq_thread (thread_id)) STRICT`,
];

/** An agent's settings and rules. A thread that the agent opens may not get more rights than these. */
export interface IAgentRights extends Pick<IThreadRecord, 'id' | 'name' | 'provider' | 'workspaceRoot'> {
  settings: ISessionSettings;
  hasWorktree: boolean;
  isMetered: boolean;
  threadAllowances: string[];
  /** The allowances of the turn that is running. */
  turnAllowances: string[];
  denials: string[];
}

function listDenials(db: IDatabase): string[] {
  return db.all<{ rule: string }>('SELECT rule FROM hq_denial ORDER BY position').map(({ rule }) => rule);
}

function addDenials(db: IDatabase, rules: string[] = []): string[] {
  for (const rule of rules) db.run('INSERT OR IGNORE INTO hq_denial (rule) VALUES (?)', rule);
  return listDenials(db);
}

function liftDenial(db: IDatabase, rule: string): string[] {
  db.run('DELETE FROM hq_denial WHERE rule = ?', rule);
  return listDenials(db);
}

/** A thread's own denials, and those of its latest input, which still hold for whatever that input left running. */
export function denialsOf({ rules, internal }: IThreadRecord): string[] {
  return [...new Set([...(rules.deny ?? []), ...(internal.inputRules.deny ?? [])])];
}

/** A thread's denials and, if an agent opened the thread, the denials that apply to that agent now. */
export function denialsInForce(db: IDatabase, thread: IThreadRecord): string[] {
  const opener = findThread(db, readOpener(db, thread.id) ?? '');
  return [...new Set([...denialsOf(thread), ...(opener ? denialsInForce(db, opener) : [])])];
}

function readAgentRights(db: IDatabase, threadId: string): IAgentRights {
  const thread = requireThread(db, threadId);
  const { id, name, provider, workspaceRoot, settings, worktree, rules, activeActionId, internal } = thread;
  return {
    id,
    name,
    provider,
    workspaceRoot,
    settings,
    hasWorktree: Boolean(worktree),
    isMetered: internal.isMetered ?? false,
    threadAllowances: rules.allow ?? [],
    turnAllowances: (activeActionId && internal.inputRules.allow) || [],
    denials: denialsInForce(db, thread),
  };
}

function readOpener(db: IDatabase, threadId: string): string | undefined {
  return db.get<{ id: string }>('SELECT opener_id AS id FROM hq_agent_thread WHERE thread_id = ?', threadId)?.id;
}

/**
 * Records which agent opened a thread. If the creation reused an older thread of the same name, nothing is recorded, so
 * the agent gains no right to it.
 */
function saveOpener(
  db: IDatabase,
  { threadId, openerId, since }: { threadId: string; openerId: string; since: number },
): void {
  if (requireThread(db, threadId).createdAt >= since)
    db.run('INSERT OR IGNORE INTO hq_agent_thread (thread_id, opener_id) VALUES (?, ?)', threadId, openerId);
}

export const GUARD_OPERATIONS = { addDenials, liftDenial, readAgentRights, readOpener, saveOpener };

export type IGuardOperations = typeof GUARD_OPERATIONS;
