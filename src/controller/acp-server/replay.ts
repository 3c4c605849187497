// Sends a thread's saved conversation to the editor, for `session/load`.

import type { ContentBlock } from '@agentclientprotocol/sdk';
import { hasErrorCode } from '../../shared/base/errors.ts';
import type { HqClient, Session } from '../client/index.ts';
import type { IHistoryItem } from '../contracts/history/history.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { IManagedThread } from '../contracts/threads/threads.ts';
import type { ConversationView } from './conversation-view.ts';
import type { Editor } from './editor.ts';

/** What a message's text has in place of an image. */
const IMAGE_MARK = /^\[(local)?image\]$/im;

/** The images of a person's message. One that can no longer be read is left out, and its mark in the text remains. */
async function readImages(session: Session, item: IHistoryItem): Promise<ContentBlock[]> {
  const blocks: ContentBlock[] = [];
  for (const { index } of (await session.detail(item))?.images ?? []) {
    try {
      const { mediaType: mimeType, data } = await session.image(item, index);
      blocks.push({ type: 'image', mimeType, data });
    } catch (error) {
      if (!hasErrorCode(error, 'JG_AGENT_HQ_IMAGE_UNAVAILABLE')) throw error;
    }
  }
  return blocks;
}

/** The IDs of the turns that are known to have completed. */
async function findCompletedTurns(session: Session): Promise<Set<string>> {
  const completed = new Set<string>();
  try {
    for await (const { id, state } of session.turns()) if (state === 'completed') completed.add(id);
  } catch (error) {
    if (!hasErrorCode(error, 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE')) throw error;
  }
  return completed;
}

async function replayItems(
  session: Session,
  editor: Editor,
  view: ConversationView,
  { activeActionId }: IManagedThread,
): Promise<void> {
  const completedTurns = await findCompletedTurns(session);
  let turnId: string | undefined;
  /** The action ID of the running turn, once the replay has reached it. Its calls may still get their results. */
  let actionId: string | null = null;
  for await (const saved of session.items({ textLimit: LIMITS.itemTextCharacters })) {
    if (saved.turnId !== turnId) await view.abandonCalls(null);
    turnId = saved.turnId;
    if (saved.provenance.actionId === activeActionId) actionId = activeActionId;
    const isMessage = saved.kind === 'user-message' || saved.kind === 'agent-message';
    const item = isMessage ? { ...saved, text: await session.text(saved) } : saved;
    // A saved call with no outcome has finished only if its turn has. Otherwise it is running, or was cut off.
    const isCall = item.kind === 'command' || item.kind === 'tool' || item.kind === 'file-change';
    const isUnfinished = isCall && item.outcome === null && !completedTurns.has(item.turnId);
    await view.showItem(isUnfinished ? { ...item, state: 'streaming' } : item, actionId);
    if (item.kind !== 'user-message') continue;
    const images = IMAGE_MARK.test(item.text) ? await readImages(session, item) : [];
    for (const content of [{ type: 'text', text: item.text } as const, ...images])
      await editor.update({ sessionUpdate: 'user_message_chunk', messageId: item.id, content });
  }
  if (activeActionId === null) await view.abandonCalls(null);
}

/** Replays the history. It calls no model, and says so in a notice if the provider keeps none. */
export async function replay(
  hq: HqClient,
  thread: IManagedThread,
  editor: Editor,
  view: ConversationView,
): Promise<void> {
  const warn = async (cause: string): Promise<void> => {
    if (thread.lastTurnId !== null)
      await editor.notice('warning', `The earlier conversation may be incomplete. ${cause}`);
  };
  try {
    await replayItems(await hq.sessions.get(thread.id), editor, view, thread);
    // For an agent that cannot give its history, the controller has only what it saw or kept itself.
    const { items } = (await hq.provider(thread.provider).capabilities()).operations;
    if (items?.state === 'unsupported') await warn(`${thread.provider} cannot read its own history back.`);
  } catch (error) {
    if (!hasErrorCode(error, 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE', 'JG_AGENT_HQ_NOT_FOUND')) throw error;
    await warn(error.message);
  }
}
