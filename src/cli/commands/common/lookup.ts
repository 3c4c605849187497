// Turns what a person typed, which may be a name or the start of an ID, into the thread, action or session that it means.

import {
  type HqClient,
  type ISessionScope,
  type ITurnChoice,
  isUuid,
  type Session,
  type Thread,
} from '../../../controller/client/index.ts';
import type { IHqResult } from '../../../controller/contracts/commands.ts';
import { LIMITS } from '../../../controller/contracts/limits.ts';
import { HqError, hasErrorCode, invalidRequest, nullIfNotFound } from '../../../shared/base/errors.ts';
import type { IInvocation } from '../../framework/index.ts';

export { nullIfNotFound };

/** A shorter prefix could too easily be a mistyped name, and match something by chance. */
export const MIN_PREFIX = 4;

type IIdMatch = IHqResult<'find-ids'>['data'][number];

function normalize(given: string): string {
  return given.trim().toLowerCase();
}

function isIdPrefix(given: string): boolean {
  const text = normalize(given);
  return text.length >= MIN_PREFIX && text.length < 36 && /^[\da-f]{1,8}$|^[\da-f]{8}-[\da-f-]*$/.test(text);
}

/** Gives the one ID in a list, or undefined for an empty list. Several IDs are an error that lists them. */
function onlyMatch(given: string, ids: readonly string[]): string | undefined {
  const distinct = [...new Set(ids)];
  if (distinct.length <= 1) return distinct[0];
  throw invalidRequest(
    `More than one ID starts with "${given.trim()}": ${distinct.slice(0, 8).join(', ')}. Give more of it.`,
  );
}

/** The record, of one of these types, whose ID starts with the text. Undefined if the text can be no prefix, or none matches. */
export async function matchPrefix(
  hq: HqClient,
  given: string,
  types: readonly IIdMatch['type'][],
): Promise<IIdMatch | undefined> {
  if (!isIdPrefix(given)) return undefined;
  const { data } = (await hq.request({ kind: 'find-ids', prefix: normalize(given) })).result;
  const matches = types.flatMap((type) => data.filter((each) => each.type === type));
  return onlyMatch(
    given,
    matches.map(({ id }) => id),
  ) === undefined
    ? undefined
    : matches[0];
}

/** The whole ID of an action or an approval, given that ID or its start. */
export async function findId(hq: HqClient, type: 'action' | 'approval', given: string): Promise<string> {
  if (isUuid(given)) return normalize(given);
  if (!isIdPrefix(given))
    throw invalidRequest(
      `"${given}" is not an ${type}'s ID. Give the ID, or at least its first ${MIN_PREFIX} characters. See "jg-agent-hq ${type}s".`,
    );
  const match = await matchPrefix(hq, given, [type]);
  if (match) return match.id;
  throw new HqError('JG_AGENT_HQ_NOT_FOUND', `No ${type}'s ID starts with "${normalize(given)}".`);
}

/** The thread with this name, or null. Text that cannot be a name, such as an ID, also gives null. */
export async function findThreadNamed(hq: HqClient, given: string): Promise<Thread | null> {
  if (isUuid(given)) return null;
  return hq.threads
    .get(given)
    .catch((error: unknown) => (hasErrorCode(error, 'JG_AGENT_HQ_REQUEST_INVALID') ? null : nullIfNotFound(error)));
}

/** The thread whose session has this ID, or one that starts with it, as `ps` prints it. Null if there is none. */
export async function findThreadOfSession(hq: HqClient, given: string): Promise<Thread | null> {
  if (!isUuid(given) && !isIdPrefix(given)) return null;
  const threads = (await hq.threads.list()).filter(({ nativeId }) =>
    nativeId?.toLowerCase().startsWith(normalize(given)),
  );
  onlyMatch(
    given,
    threads.flatMap(({ nativeId }) => nativeId ?? []),
  );
  return threads[0] ? hq.threads.get(threads[0].id) : null;
}

/** The thread that has this ID or whose session has, given whole or as its start. Null if there is none. */
export async function findThreadById(hq: HqClient, given: string): Promise<Thread | null> {
  const id = isUuid(given) ? given : (await matchPrefix(hq, given, ['thread']))?.id;
  const thread = id === undefined ? null : await hq.threads.get(id).catch(nullIfNotFound);
  return thread ?? findThreadOfSession(hq, given);
}

/** Finds a thread by its name, or as `findThreadById` does. A name wins over a prefix. */
export async function findThread(hq: HqClient, given: string): Promise<Thread> {
  if (!isUuid(given) && !isIdPrefix(given)) return hq.threads.get(given);
  return (await findThreadNamed(hq, given)) ?? (await findThreadById(hq, given)) ?? hq.threads.get(given);
}

/**
 * Finds one of a thread's turns by its `turnId`, by its input's ID, or by the start of either. Text that matches
 * neither is taken for a `turnId`, since the ledger does not know the turns that a session had before it was adopted.
 */
export async function findTurn(hq: HqClient, threadId: string, given: string): Promise<ITurnChoice> {
  const wanted = normalize(given);
  const matches = (id: string | null): id is string =>
    id !== null &&
    (id.toLowerCase() === wanted || (wanted.length >= MIN_PREFIX && id.toLowerCase().startsWith(wanted)));
  const actionIds: string[] = [];
  const turnIds: string[] = [];
  for await (const { id, turnId } of receiptsOfWork(hq, threadId)) {
    if (id === wanted) return { actionId: id };
    if (turnId?.toLowerCase() === wanted) turnIds.push(turnId);
    else if (matches(id)) actionIds.push(id);
    else if (matches(turnId)) turnIds.push(turnId);
  }
  const id = onlyMatch(given, [...actionIds, ...turnIds]);
  if (id === undefined) return { turnId: isUuid(given) ? wanted : given.trim() };
  return actionIds.includes(id) ? { actionId: id } : { turnId: id };
}

/** The provider and the workspace that the command line narrows a search of sessions to. */
export function sessionScope({
  values,
  roots,
  location,
}: IInvocation<{ provider: string | undefined }>): ISessionScope {
  return { provider: values.provider, workspaceRoot: roots.workspaceRoot && location().workspaceRoot() };
}

/** Finds a session by its own ID, by its thread's name or ID, or by the start of either ID. */
export async function findSession(hq: HqClient, given: string, scope: ISessionScope): Promise<Session> {
  try {
    return await hq.sessions.get(given, scope);
  } catch (error) {
    const prefix = normalize(given);
    if (!hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND') || prefix.length < MIN_PREFIX || isUuid(given)) throw error;
    const thread = await matchPrefix(hq, given, ['thread']);
    const ids: string[] = [];
    for await (const { nativeId, managedId } of hq.sessions.list(scope))
      if (nativeId.toLowerCase().startsWith(prefix) && managedId !== thread?.id) ids.push(nativeId);
    const id = onlyMatch(given, thread ? [thread.id, ...ids] : ids);
    if (id === undefined) throw error;
    return hq.sessions.get(id, scope);
  }
}

/** The one ID among `rows` that is the text, or starts with it. Text that matches none is given back, for the controller to refuse. */
export async function completeId(given: string, rows: AsyncIterable<{ id: string }>): Promise<string> {
  const wanted = normalize(given);
  const ids: string[] = [];
  for await (const { id } of rows) {
    if (id.toLowerCase() === wanted) return id;
    if (wanted.length >= MIN_PREFIX && id.toLowerCase().startsWith(wanted)) ids.push(id);
  }
  return onlyMatch(given, ids) ?? given;
}

/** Yields a thread's receipts, and then those of each thread that handed it the work, newest first. */
export async function* receiptsOfWork(
  hq: HqClient,
  threadId: string,
): AsyncGenerator<IHqResult<'actions'>['data'][number], void> {
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page: IHqResult<'actions'> = (await hq.request({ kind: 'actions', threadId, cursor, limit: LIMITS.pageSize }))
      .result;
    yield* page.data;
    cursor = page.nextCursor;
  }
  const { handedOffFromThreadId } = (await hq.request({ kind: 'managed-thread', threadId })).result;
  if (handedOffFromThreadId) yield* receiptsOfWork(hq, handedOffFromThreadId);
}
