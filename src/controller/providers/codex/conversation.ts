// Reconstructs the conversation of a thread whose items the app-server does not list.

import type { IPage } from '../../contracts/primitives.ts';
import { staleCursor } from '../stored-items.ts';
import { type IItem, ItemSchema, presentItem } from './items.ts';
import { rowsOf } from './lists.ts';
import { type CodexReader, ReplyTooLargeError } from './reader.ts';
import { type IRolloutTurn, Rollout } from './rollout.ts';
import { itemOfCall } from './rollout-items.ts';
import { GAP, type IEntry, type IItemsView, type ISavedTurn, turnsOf } from './saved.ts';
import { type IThread, unreadable } from './threads.ts';

/** The prefix that tells our own cursors from the app-server's. */
export const OWN_CURSOR = 'own:';
/** Images are kept in memory until they come to this many characters. */
const KEPT_IMAGE_CHARACTERS = 16 * 1024 * 1024;
const IMAGE_FIELDS: ReadonlySet<string> = new Set(['url', 'imageUrl', 'data']);
const IMAGE_CHARACTERS = 4096;

const GAPS = {
  damaged: 'Part of the conversation is missing here: a record is damaged or too large.',
  tooLarge: 'Part of the conversation is missing here: this turn is too large to be read whole.',
  noCalls: 'Part of the conversation may be missing: its commands and tool calls could not be read.',
  elsewhere: 'Part of the conversation is missing here: its start is in another session. Adopt this one to see it.',
};

export interface IConversation {
  /** The thread's turns, newest first. */
  turns: ISavedTurn[];
  /** The thread's items, oldest first. */
  entries: IEntry[];
  /** The items whose images were dropped to save memory. */
  lightenedIds: Set<string>;
}

export interface IConversationRequest {
  reader: CodexReader;
  thread: IThread;
  /**
   * Maps the ID under which each prompt was sent to the ID that it had as a live item. Codex's older format of session
   * file does not save the live ID.
   */
  livePromptIds: ReadonlyMap<string, string>;
  /** The ID of an item whose images are kept whatever their size. */
  wholeItemId?: string;
}

function gap(turnId: string, place: number | string, text: string): IEntry {
  return { turnId, item: ItemSchema.parse({ type: GAP, id: `gap-${turnId}-${place}`, text }), startedAtMs: undefined };
}

function isMessage({ type }: IItem): boolean {
  return type === 'userMessage' || type === 'agentMessage';
}

function createLightener(lightenedIds: Set<string>, wholeItemId: string | undefined): (item: IItem) => IItem {
  let room = KEPT_IMAGE_CHARACTERS;
  return (item: IItem): IItem => {
    if (item.id === wholeItemId) return item;
    const json = JSON.stringify(item, (key: string, value: unknown): unknown => {
      if (!IMAGE_FIELDS.has(key) || typeof value !== 'string' || value.length < IMAGE_CHARACTERS) return value;
      room -= value.length;
      if (room >= 0) return value;
      lightenedIds.add(item.id);
      return '';
    });
    return lightenedIds.has(item.id) ? JSON.parse(json) : item;
  };
}

/**
 * Reads a legacy thread's turns, oldest first. For a turn that is too large for one reply, only its prompt and its
 * answer are read, if those fit.
 */
async function readLegacyTurns(
  { reader, thread }: IConversationRequest,
  prepare: (item: IItem) => IItem,
): Promise<ISavedTurn[]> {
  const pages = async (cursor: string | null, limit: number): Promise<IPage<ISavedTurn | undefined>> => {
    const read = (view: IItemsView, size: number): Promise<IPage<ISavedTurn | undefined> | null> =>
      reader
        .pages(turnsOf(thread.id, view))(cursor, size)
        .catch((error: unknown) => (error instanceof ReplyTooLargeError ? null : Promise.reject(error)));
    const whole = await read('full', limit);
    if (whole) return whole;
    const page = (await read('summary', 1)) ?? (await read('notLoaded', 1));
    const turn = page?.data[0];
    if (!page || !turn) throw new ReplyTooLargeError();
    turn.items.splice(1, 0, gap(turn.id, 'size', GAPS.tooLarge).item);
    return page;
  };
  const turns: ISavedTurn[] = [];
  for await (const turn of rowsOf(pages)) turns.push({ ...turn, items: turn.items.map(prepare) });
  return turns.reverse();
}

/** Inserts the tool calls that the app-server left out between the items that it gave. */
function weave({ id: turnId, items }: ISavedTurn, saved: IRolloutTurn | undefined, cwd: string): IEntry[] {
  const entries: IEntry[] = [];
  const places = new Map(items.map(({ id }, index) => [id, index]));
  let next = 0;
  const takeThrough = (last: number, at?: number): void => {
    for (; next <= last; next++)
      entries.push({ turnId, item: items[next] as IItem, startedAtMs: next === last ? at : undefined });
  };
  for (const step of saved?.steps ?? []) {
    if (step.kind === 'gap') entries.push(gap(turnId, entries.length, GAPS.damaged));
    else if (step.kind === 'message') {
      const place = items.findIndex((item, index) => index >= next && isMessage(item));
      takeThrough(place, step.at);
    } else if (step.kind === 'call') {
      const place = places.get(step.call.call_id);
      if (place === undefined)
        entries.push({ turnId, item: itemOfCall(step.call, step.output, cwd), startedAtMs: step.at });
      // If the app-server lists this call after a later message, as it does when the call ended late, the call is added
      // with that message instead.
      else if (!items.slice(next, place).some(isMessage)) takeThrough(place, step.at);
    }
  }
  takeThrough(items.length - 1);
  const messageIds = [...(saved?.messageIds ?? [])];
  for (const entry of entries.filter(({ item }) => item.type === 'agentMessage')) {
    const index = messageIds.findIndex(({ text }) => text === entry.item.text);
    if (index !== -1) entry.item = { ...entry.item, id: messageIds.splice(index, 1)[0]?.id as string };
  }
  const woven = entries.filter(({ item }, index) => item.type !== GAP || entries[index - 1]?.item.type !== GAP);
  const last = woven.findLast(({ item }) => presentItem(item) !== null);
  if (last) last.turnItemIds = woven.map(({ item }) => item.id);
  return woven;
}

function legacyEntries(turns: ISavedTurn[], rollout: Rollout | null, cwd: string): IEntry[] {
  const byId = new Map(rollout?.turns.map((turn) => [turn.id, turn]));
  // The oldest session files have no turn IDs, so their turns are matched in order, by their prompts.
  const unnamed = rollout?.turns.filter(({ id }) => id === undefined) ?? [];
  const entries = turns.flatMap((turn): IEntry[] => {
    const prompt = turn.items.find(isMessage)?.content[0]?.text ?? '';
    const index = byId.has(turn.id) ? -1 : unnamed.findIndex((each) => each.prompt === prompt);
    return weave(turn, byId.get(turn.id) ?? unnamed.splice(0, index + 1).at(-1), cwd);
  });
  return rollout || !turns[0] ? entries : [gap(turns[0].id, 'calls', GAPS.noCalls), ...entries];
}

/** Builds the conversation from a session file of Codex's newer format, which saves each item whole. */
function copiedConversation({ turns, isContinuation }: Rollout): Omit<IConversation, 'lightenedIds'> {
  const seconds = (ms: number | undefined): number | undefined => ms && ms / 1000;
  const entries: IEntry[] = isContinuation ? [gap(turns[0]?.id ?? 'start', 'start', GAPS.elsewhere)] : [];
  const saved = turns.map(({ id = '', status, startedAtMs, completedAtMs, steps }): ISavedTurn => {
    for (const step of steps) {
      if (step.kind === 'item') entries.push({ turnId: id, item: step.item, startedAtMs: step.at });
      else if (step.kind === 'gap') entries.push(gap(id, entries.length, GAPS.damaged));
    }
    const items = steps.flatMap((step) => (step.kind === 'item' ? step.item : []));
    return {
      id,
      status,
      items,
      error: undefined,
      startedAt: seconds(startedAtMs),
      completedAt: seconds(completedAtMs),
    };
  });
  return { turns: saved.reverse(), entries };
}

/**
 * Reads a thread's conversation. If something was said in it and nothing can be read, it throws
 * `JG_AGENT_HQ_UNAVAILABLE` and does not return an empty one.
 */
export async function readConversation(request: IConversationRequest): Promise<IConversation> {
  const { thread, livePromptIds, wholeItemId } = request;
  const lightenedIds = new Set<string>();
  const lighten = createLightener(lightenedIds, wholeItemId);
  const prepare = (item: IItem): IItem => lighten({ ...item, id: livePromptIds.get(item.clientId ?? '') ?? item.id });
  const isLegacy = thread.historyMode !== 'paginated';
  const [turns, rollout] = await Promise.all([
    isLegacy ? readLegacyTurns(request, prepare) : [],
    // A compressed session file is skipped, since only Codex's app-server can read one.
    thread.path?.endsWith('.jsonl') ? Rollout.read(thread.path, lighten).catch(() => null) : null,
  ]);
  const conversation =
    rollout && !isLegacy
      ? copiedConversation(rollout)
      : { entries: legacyEntries(turns, rollout, thread.cwd), turns: turns.reverse() };
  if (conversation.entries.length === 0 && (rollout ? rollout.hasReplies : thread.preview)) throw unreadable(thread.id);
  return { ...conversation, lightenedIds };
}

/** A page of rows that are in memory. Its cursor names its last row, so it stays valid while the thread grows. */
export function pageOf<Row>(
  rows: Row[],
  keyOf: (row: Row) => string,
  cursor: string | null,
  limit: number,
): IPage<Row> {
  const start = cursor === null ? 0 : rows.findIndex((row) => OWN_CURSOR + keyOf(row) === cursor) + 1;
  if (cursor !== null && start === 0) throw staleCursor();
  const data = rows.slice(start, start + limit);
  const last = start + limit < rows.length ? data.at(-1) : undefined;
  return { data, nextCursor: last === undefined ? null : OWN_CURSOR + keyOf(last) };
}
