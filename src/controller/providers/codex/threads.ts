import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { HqError } from '../../../shared/base/errors.ts';
import { cutText } from '../../../shared/base/text.ts';
import { realPathOf } from '../../../shared/node/files.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { ISessionState } from '../../contracts/threads/threads.ts';
import type { IStoredSession } from '../port-history.ts';
import { toPreview } from '../stored-items.ts';
import { knownMembers, optional, optionalFlag, optionalText, textOrNull } from '../wire.ts';
import { titleWithoutWrappers } from '../wrappers.ts';
import type { CodexConnection } from './connection.ts';

export const StatusSchema = z
  .object({ type: z.string(), activeFlags: knownMembers(z.string()) })
  .catch({ type: 'unknown', activeFlags: [] });
export type IStatus = z.infer<typeof StatusSchema>;

export const ThreadSchema = z.object({
  id: z.string(),
  cwd: z.string().startsWith('/'),
  name: textOrNull,
  preview: textOrNull,
  /** The path of the file in which Codex saves the thread. */
  path: textOrNull,
  historyMode: textOrNull,
  /** The name of the client that started it. */
  originator: textOrNull,
  ephemeral: optionalFlag,
  status: StatusSchema,
  sessionId: textOrNull,
  parentThreadId: textOrNull,
  /** Where the thread came from. We read it only for a subagent. */
  source: optional(z.object({ subAgent: z.object({ thread_spawn: z.object({ agent_path: optionalText }) }) })),
  forkedFromId: textOrNull,
  createdAt: z.number(),
  updatedAt: z.number(),
});
export type IThread = z.infer<typeof ThreadSchema>;

const STATES: Partial<Record<string, ISessionState>> = { notLoaded: 'closed', idle: 'idle', systemError: 'failed' };

export function stateOf({ type, activeFlags }: IStatus): ISessionState {
  if (type !== 'active') return STATES[type] ?? 'unknown';
  return activeFlags.some((flag) => flag.startsWith('waitingOn')) ? 'waiting' : 'running';
}

/** Converts one of Codex's times, which are in seconds. */
export function toMilliseconds(seconds: number): number {
  return Math.round(seconds * 1000);
}

/** For `catch`: gives `value` in place of a refusal whose reason matches. */
export function whenRefused<Value>(reason: RegExp, value: Value): (error: HqError) => Value {
  return (error: HqError): Value => {
    if (error.nativeRejection && reason.test(String(error.cause))) return value;
    throw error;
  };
}

export function unreadable(cause: unknown): HqError {
  const message = 'The codex history of this session is damaged, gone, or in a form that Codex no longer reads.';
  return new HqError('JG_AGENT_HQ_UNAVAILABLE', message, { cause, nativeRejection: true });
}

/** For `catch`: names the cause when Codex cannot read a thread's file. */
export function whenUnreadable(error: HqError): never {
  const isDamage = error.nativeRejection && /^failed to (read|load) thread/.test(String(error.cause));
  throw isDamage ? unreadable(error.cause) : error;
}

/** Reads a thread without loading it. Null when there is no such thread. */
export async function readThread(connection: CodexConnection, threadId: string): Promise<IThread | null> {
  const reply = await connection
    .request('thread/read', { threadId })
    .catch(whenRefused(/^(thread not (loaded|found)|invalid thread id|no rollout found)/, null))
    .catch(whenUnreadable);
  return reply === null ? null : z.object({ thread: ThreadSchema }).parse(reply).thread;
}

/**
 * The text that the person wrote in a thread's first prompt. Codex joins a prompt's parts in its preview, so the text
 * files that we attached are cut off here.
 */
function firstWords({ preview, originator }: IThread): string {
  const [prompt = ''] = (preview ?? '').split(/(?!^)Attached file "[^\n]*" \(sha256 [\da-f]{64}\):\n/, 1);
  return originator === 'jg-agent-hq' ? prompt : (titleWithoutWrappers(prompt) ?? '');
}

export async function toStoredSession(thread: IThread, home: string): Promise<IStoredSession> {
  const { id, cwd, status, sessionId, parentThreadId, forkedFromId } = thread;
  // A process that has a thread open keeps this lock file. It may be one that reports its state to nobody, such as
  // `codex exec`.
  const mayBeOpen = existsSync(join(home, 'thread-writer-locks', `${id}.lock`));
  const name = titleWithoutWrappers(thread.name ?? '');
  return {
    nativeId: id,
    workspaceRoot: await realPathOf(cwd),
    name: name && cutText(name, LIMITS.titleCharacters),
    preview: toPreview(firstWords(thread)),
    // A thread that Codex has loaded still counts as closed here, since a server keeps one loaded for a while after it
    // is closed. Only `CodexObserver` can tell whether a client has it open.
    state: status.type === 'unknown' || mayBeOpen ? 'unknown' : 'closed',
    isReadable: true,
    lineage: { sessionId, parentThreadId, forkedFromId },
    createdAt: toMilliseconds(thread.createdAt),
    updatedAt: toMilliseconds(thread.updatedAt),
  };
}
