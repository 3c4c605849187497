// Stores each thread's setup. It has a table of its own, since a thread's record is written again at every change of
// state.

import { invalidRequest } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import type { IToolDefinition } from '../../../contracts/threads/setup.ts';
import { getRecord } from '../../store/records.ts';
import { type IThreadRecord, overwriteThread, requireThread } from './threads.ts';

export const SETUP_TABLES: readonly string[] = [
  'CREATE TABLE hq_thread_setup (thread_id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT',
];

type IChanges = Record<string, string | null> | undefined;

/** A thread's setup as it is stored. Each variable and each MCP server is encrypted, as `sealed-setup.ts` describes. */
export interface IStoredSetup {
  env: Record<string, string>;
  mcpServers: Record<string, string>;
  tools: Record<string, IToolDefinition>;
}

/** A change of setup whose variables and MCP servers have been encrypted. */
export interface ISealedChange {
  env?: IChanges;
  mcpServers?: IChanges;
  metadata?: IChanges;
  tools?: IStoredSetup['tools'] | undefined;
  isMetered?: boolean | undefined;
}

export function readStoredSetup(db: IDatabase, threadId: string): IStoredSetup {
  const stored = getRecord<IStoredSetup>(db, 'SELECT record FROM hq_thread_setup WHERE thread_id = ?', threadId);
  return stored ?? { env: {}, mcpServers: {}, tools: {} };
}

function merge(field: string, present: Record<string, string>, changes: IChanges): Record<string, string> {
  const entries = Object.entries({ ...present, ...changes }).filter(
    (entry): entry is [string, string] => entry[1] !== null,
  );
  if (entries.length > LIMITS.setupEntries)
    throw invalidRequest(`A thread's ${field} may have ${LIMITS.setupEntries} entries at most. Remove one with null.`);
  return Object.fromEntries(entries);
}

/** Raises the revision by which a thread's open session knows that it must read its setup again before a turn. */
function raiseRevision({ internal }: IThreadRecord): void {
  internal.setupRevision = (internal.setupRevision ?? 0) + 1;
}

/** Applies a change to a thread's setup and to its record, which the caller then saves. */
export function changeSetup(db: IDatabase, thread: IThreadRecord, change: ISealedChange): void {
  thread.metadata = merge('metadata', thread.metadata ?? {}, change.metadata);
  if (Buffer.byteLength(JSON.stringify(thread.metadata)) > LIMITS.metadataBytes)
    throw invalidRequest(`A thread's metadata may take ${LIMITS.metadataBytes} bytes at most, as JSON.`);
  if (change.isMetered !== undefined && change.isMetered !== (thread.internal.isMetered ?? false)) {
    thread.internal.isMetered = change.isMetered;
    raiseRevision(thread);
  }
  if (!change.env && !change.mcpServers && !change.tools) return;
  const present = readStoredSetup(db, thread.id);
  const setup: IStoredSetup = {
    env: merge('env', present.env, change.env),
    mcpServers: merge('mcpServers', present.mcpServers, change.mcpServers),
    tools: change.tools ?? present.tools,
  };
  db.run('INSERT OR REPLACE INTO hq_thread_setup VALUES (?, ?)', thread.id, JSON.stringify(setup));
  thread.envNames = Object.keys(setup.env);
  thread.mcpServerNames = Object.keys(setup.mcpServers);
  thread.toolNames = Object.keys(setup.tools);
  raiseRevision(thread);
}

/** Called by a feature that has changed which of its tools a thread can use. The thread gets them before its next turn. */
export function noteToolsChanged(db: IDatabase, threadId: string): void {
  const thread = requireThread(db, threadId);
  raiseRevision(thread);
  overwriteThread(db, thread);
}
