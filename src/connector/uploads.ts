// Uploads the turns that a person runs locally in one of the connector's threads to that thread's session.

import { setTimeout as sleep } from 'node:timers/promises';
import { HUB_LIMITS, type IHubFields, isHubError } from '../hub/contracts/index.ts';
import { type IConnector, redactForHub } from './context.ts';
import { responseOf } from './job.ts';
import type { IBoundThread, IConnectorState } from './state.ts';
import { actionIdOf, keyOf, rememberRequest } from './threads.ts';

const RESUBSCRIBE_MS = 1000;

type IUploads = NonNullable<IConnectorState['uploads']>;
type ILocalTurn = IHubFields<'commitLocalTurn'>;

/** Reads what is shared of a turn: what the person typed, the kinds of tool that ran, and the answer. */
async function readTurn(
  connector: IConnector,
  bound: IBoundThread,
  actionId: string,
  turnId: string,
): Promise<ILocalTurn | undefined> {
  const { hq } = connector;
  const session = await hq.sessions.get(bound.threadId);
  const said: string[] = [];
  const tools: string[] = [];
  for await (const item of session.items({ turnId })) {
    if (item.kind === 'user-message') said.push(await session.text(item));
    else if (['command', 'tool', 'file-change'].includes(item.kind) && item.outcome) tools.push(item.kind);
  }
  if (said.join('').trim() === '') return undefined;
  const { session_id, runtime_id, content_revision, through: base_sequence } = bound;
  return {
    session_id,
    runtime_id,
    content_revision,
    base_sequence,
    idempotency_key: actionId,
    request: { content: redactForHub(connector, said.join('\n\n')) },
    tool_events: tools.slice(0, HUB_LIMITS.toolEvents).map((name) => ({ type: 'tool_call', payload: { name } })),
    response: responseOf(connector, await (await hq.turns.get(actionId)).result),
  };
}

async function emptyOutbox({ retryingApi, state, save, report }: IConnector, { outbox }: IUploads): Promise<void> {
  for (let turn = outbox[0]; turn; turn = outbox[0]) {
    try {
      const { request_event } = await retryingApi('commitLocalTurn', turn);
      const bound = state.threads[keyOf(turn)];
      if (bound && bound.content_revision === turn.content_revision) rememberRequest(bound, request_event.id);
      report({ type: 'uploaded', message: 'A local turn was uploaded to the session.', requestId: request_event.id });
    } catch (error) {
      if (!isHubError(error)) throw error;
      const why =
        error.code === 'context_changed' ? 'its thread knows a message that has been deleted.' : error.message;
      report({ type: 'warning', message: `A local turn was not uploaded: ${why}` });
    }
    outbox.shift();
    save();
  }
}

/**
 * Turns the uploading of the person's local turns to the hub on or off. A turn that ended while it was off is never
 * uploaded.
 */
export async function setUploading({ hq, state, save }: IConnector, isOn: boolean): Promise<void> {
  if (isOn && !state.uploads) {
    for await (const event of hq.subscribe()) {
      if (event.type !== 'subscribed') continue;
      state.uploads = { cursor: event.headSequence, since: Date.now(), outbox: [] };
      break;
    }
  } else if (!isOn) state.uploads = undefined;
  save();
}

/** Uploads each turn that the person completes in one of the connector's threads, until the connector stops. */
export async function uploadLocalTurns(connector: IConnector, uploads: IUploads): Promise<never> {
  const { hq, state, save, stopping, report } = connector;
  for (;;) {
    await emptyOutbox(connector, uploads);
    for await (const event of hq.subscribe({ afterSequence: uploads.cursor }, stopping)) {
      if (event.type !== 'turn-completed' || event.state !== 'completed') continue;
      const { threadId, actionId, turnId, sequence } = event;
      const bound = Object.values(state.threads).find((each) => each.threadId === threadId);
      if (!bound || !actionId || !turnId || bound.requestIds.some((id) => actionIdOf(id) === actionId)) continue;
      const turn = await readTurn(connector, bound, actionId, turnId).catch(({ message }: Error): undefined => {
        stopping.throwIfAborted();
        report({ type: 'warning', message: `A local turn was not uploaded: ${message}`, threadId: bound.threadId });
      });
      if (turn) uploads.outbox.push(turn);
      uploads.cursor = sequence;
      save();
      await emptyOutbox(connector, uploads);
    }
    await sleep(RESUBSCRIBE_MS, undefined, { signal: stopping });
  }
}
