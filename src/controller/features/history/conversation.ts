// Reads what was said in a piece of work, across the threads that it was handed between.

import { LIMITS } from '../../contracts/limits.ts';
import type { IPage } from '../../contracts/primitives.ts';
import type { IThreadRecord } from '../../core/index.ts';
import type { IItemQuery, IStoredItem } from '../../providers/port-history.ts';
import type { SessionDirectory } from './directory.ts';
import { readStoredItems } from './items.ts';

const MESSAGE_CHARACTERS = 8000;

export interface IMessage {
  role: 'user' | 'agent';
  /** The provider of the thread in which it was said. */
  provider: string;
  text: string;
}

export interface IConversation {
  /** The first prompt of all. Null when there is none, or it cannot be read. */
  goal: string | null;
  /** The latest prompts and answers, oldest first. */
  recent: IMessage[];
  /** Whether `recent` has every message. */
  isComplete: boolean;
}

/** A page of a thread's items. A prompt is given without its attachments. */
export async function readThreadItems(
  directory: SessionDirectory,
  { provider, workspaceRoot, nativeId }: IThreadRecord,
  query: Omit<IItemQuery, 'turnId'>,
): Promise<IPage<IStoredItem>> {
  if (!nativeId) return { data: [], nextCursor: null };
  const found = await directory.findReadable({ provider, workspaceRoot, nativeId });
  const { data, nextCursor } = await readStoredItems(directory, found, undefined, { ...query, turnId: undefined });
  return { data: data.map((item) => ({ ...item, text: item.input?.text ?? item.text })), nextCursor };
}

/** `threads` are newest first. A history that cannot be read is left out. */
export async function readConversation(directory: SessionDirectory, threads: IThreadRecord[]): Promise<IConversation> {
  let isComplete = true;
  const read = async (thread: IThreadRecord, isOldestFirst: boolean): Promise<IMessage[]> => {
    const kinds = isOldestFirst ? (['user-message'] as const) : (['user-message', 'agent-message'] as const);
    const query = {
      kinds,
      isOldestFirst,
      textLimit: MESSAGE_CHARACTERS,
      limit: isOldestFirst ? 1 : LIMITS.pageSize,
      cursor: undefined,
    };
    const page = await readThreadItems(directory, thread, query).catch((error: unknown): null => {
      directory.services.log(`The history of thread ${thread.id} could not be read`, error);
      return null;
    });
    isComplete &&= page?.nextCursor === null;
    return (page?.data ?? []).map(({ kind, text }) => ({
      role: kind === 'user-message' ? 'user' : 'agent',
      provider: thread.provider,
      text,
    }));
  };
  const recent: IMessage[] = [];
  for (const thread of threads) {
    if (recent.length < LIMITS.pageSize) recent.push(...(await read(thread, false)));
    else isComplete = false;
  }
  recent.reverse();
  const oldest = threads.findLast(({ internal }) => internal.hasHistory);
  const conversation = { recent, isComplete };
  const first = isComplete || !oldest ? recent : await read(oldest, true);
  return { ...conversation, goal: first.find(({ role }) => role === 'user')?.text ?? null };
}
