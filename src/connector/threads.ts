// Chooses the local thread that answers a request, and gathers what that thread has not yet been told.

import type { Thread } from '../controller/client/sdk/thread.ts';
import { LIMITS } from '../controller/contracts/limits.ts';
import type { IReceiptSummary } from '../controller/contracts/threads/receipts.ts';
import type { IHubEvent, IHubRuntime } from '../hub/contracts/index.ts';
import { ignore } from '../shared/base/async.ts';
import { hasErrorCode } from '../shared/base/errors.ts';
import { derivedUuid, sha256 } from '../shared/node/hash.ts';
import type { Claim, IWorkAddress } from './claim.ts';
import type { IConnector } from './context.ts';
import { DEFAULT_MODEL } from './offers.ts';
import { buildPrompt } from './prompt.ts';
import type { IBoundThread } from './state.ts';

const REMEMBERED_REQUESTS = 100;

/**
 * The ID of the action that sends an agent request to a thread. It is derived from the request's ID, so a request that
 * is sent twice runs once. Ledgers store these IDs, so the derivation must never change.
 */
export function actionIdOf(requestId: string): string {
  return derivedUuid(requestId, 'hub-request');
}

export function keyOf({ session_id, runtime_id }: Omit<IWorkAddress, 'event_id'>): string {
  return `${session_id}/${runtime_id}`;
}

export function rememberRequest(bound: IBoundThread, requestId: string): void {
  bound.requestIds = [...new Set([...bound.requestIds, requestId])].slice(-REMEMBERED_REQUESTS);
}

/** Whether the person has sent the thread anything, since its last request, that is not uploaded to the session. */
async function hasPrivateTurn({ hq, state: { uploads } }: IConnector, bound: IBoundThread): Promise<boolean> {
  const { data } = (await hq.request({ kind: 'actions', threadId: bound.threadId, limit: LIMITS.pageSize })).result;
  const requested = new Set(bound.requestIds.map(actionIdOf));
  const lastRequest = data.findIndex(({ id }) => requested.has(id));
  const isUploaded = ({ completion, updatedAt }: IReceiptSummary): boolean =>
    uploads !== undefined && updatedAt >= (uploads.since ?? 0) && (completion ?? 'completed') === 'completed';
  const later = lastRequest === -1 ? data : data.slice(0, lastRequest);
  return later.some((receipt) => ['message', 'queue'].includes(receipt.commandKind) && !isUploaded(receipt));
}

async function reuse(connector: IConnector, bound: IBoundThread): Promise<Thread | undefined> {
  try {
    const thread = await connector.hq.threads.get(bound.threadId);
    const { state, isArchived } = await thread.read();
    const isUsable = state !== 'uncertain' && state !== 'failed' && !isArchived;
    return isUsable && !(await hasPrivateTurn(connector, bound)) ? thread : undefined;
  } catch (error) {
    if (hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND')) return undefined;
    throw error;
  }
}

/**
 * Returns the thread for a request. It creates a new one if the settings have changed, or if the old thread knows
 * something that the session's readers may not, such as a deleted message or a private turn.
 */
export async function threadFor(
  connector: IConnector,
  runtime: IHubRuntime,
  claim: Claim,
): Promise<{ thread: Thread; bound: IBoundThread }> {
  const { hq, state } = connector;
  const { request, address, content_revision } = claim;
  const { model, reasoning_effort: effort } = request.payload.execution_profile ?? {};
  const settings = { ...connector.settings, ...(model !== DEFAULT_MODEL && { model }), ...(effort && { effort }) };
  // `hidesHistory` keeps the agent from reading the CLI's saved conversations. Those include other hub sessions, which
  // this session's readers may not be allowed to see.
  const choices = { provider: runtime.provider, workspaceRoot: state.workspaceRoot, settings, hidesHistory: true };
  const recipe = sha256(JSON.stringify(choices));
  const known = state.threads[keyOf(address)];
  const kept =
    known?.recipe === recipe && known.content_revision === content_revision && (await reuse(connector, known));
  if (kept) return { thread: kept, bound: known };
  const id = derivedUuid(request.id, `hub-thread ${recipe}`);
  const name = `hub-${request.sequence}-${id.slice(0, 8)}`;
  const thread = await hq.threads.create({ ...choices, id, name });
  const { session_id, runtime_id } = address;
  const bound = { threadId: thread.id, session_id, runtime_id, content_revision, recipe, through: 0, requestIds: [] };
  state.threads[keyOf(address)] = bound;
  if (known) void closeIfIdle(connector, known.threadId).catch(ignore);
  return { thread, bound };
}

async function closeIfIdle({ hq }: IConnector, threadId: string): Promise<void> {
  const thread = await hq.threads.get(threadId);
  if ((await thread.read()).state === 'idle') await thread.close();
}

/** Builds a request's prompt, with the earlier messages that the thread has not seen. */
export async function promptFor(
  { retryingApi }: IConnector,
  bound: IBoundThread,
  request: IHubEvent,
  signal: AbortSignal,
): Promise<string> {
  const { session_id, sequence, reply_to_event_id } = request;
  const context = await retryingApi(
    'readContext',
    { session_id, after_sequence: bound.through, through_sequence: sequence - 1 },
    signal,
  );
  const isKnown = ({ id, type, reply_to_event_id }: IHubEvent): boolean =>
    bound.requestIds.includes(type === 'agent_response' ? (reply_to_event_id ?? '') : id);
  const quoted = reply_to_event_id
    ? (await retryingApi('readEvent', { session_id, event_id: reply_to_event_id }, signal)).event
    : undefined;
  const history = context.messages.filter((message) => !isKnown(message));
  return buildPrompt({
    request,
    history,
    isHistoryCut: context.truncated,
    quoted: quoted?.deleted ? undefined : quoted,
  });
}
