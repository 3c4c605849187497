import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import { cutText, lastOfText } from '../../../shared/base/text.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import type { IHistoryItem, IItemDetail } from '../../contracts/history/history.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IPage } from '../../contracts/primitives.ts';
import type { IItemAddress, IItemQuery, IStoredDetail, IStoredItem } from '../../providers/port-history.ts';
import { Cursors } from './cursor.ts';
import type { IFoundSession, ISessionRequest, SessionDirectory } from './directory.ts';
import { describeImage } from './images.ts';
import { listWithKeptItems, readKeptDetail } from './kept-items.ts';
import { withProvenance } from './provenance.ts';

/** The limit of an item's diffs. It keeps the response within one frame, however much JSON has to escape. */
const DIFF_CHARACTERS = 8 * 1024 * 1024;
const TOOL_INPUT_CHARACTERS = 1024 * 1024;

export async function readDetail(
  directory: SessionDirectory,
  found: IFoundSession,
  { turnId, nativeItemId }: IItemAddress,
): Promise<IStoredDetail | null> {
  const { stored, isSaved } = found;
  if (!isSaved) return null;
  const address = { turnId, nativeItemId };
  const kept = await readKeptDetail(directory.services.store, address);
  return kept ?? directory.askAbout(found, (history, signal) => history.readItem(stored, address, signal));
}

function cutItem(item: IStoredItem, textLimit: number | null): IStoredItem {
  const text = cutText(item.text, textLimit ?? item.text.length);
  return { ...item, text, isTruncated: item.isTruncated || text.length < item.text.length };
}

/** A page of items or, with `nativeItemId`, that one alone. */
export async function readStoredItems(
  directory: SessionDirectory,
  found: IFoundSession,
  nativeItemId: string | undefined,
  query: IItemQuery,
): Promise<IPage<IStoredItem>> {
  const { stored, isSaved } = found;
  const { turnId, kinds, textLimit } = query;
  if (nativeItemId === undefined) {
    if (!isSaved) return { data: [], nextCursor: null };
    return listWithKeptItems(directory.services.store, found.thread?.id, query, (saved) =>
      directory.askAbout(found, (history, signal) => history.listItems(stored, saved, signal)),
    );
  }
  if (turnId === undefined) throw invalidRequest('nativeItemId needs the turnId of its turn.');
  const { item } = (await readDetail(directory, found, { turnId, nativeItemId })) ?? {};
  return { data: item && (kinds?.includes(item.kind) ?? true) ? [cutItem(item, textLimit)] : [], nextCursor: null };
}

async function present(
  { services }: SessionDirectory,
  { thread }: IFoundSession,
  items: IStoredItem[],
): Promise<IHistoryItem[]> {
  return (await withProvenance(services, thread?.id, items)).map(
    ({ nativeType: _type, isPreview: _isPreview, input: _input, turnItemIds: _turnItemIds, ...item }) => item,
  );
}

export async function listItems(
  directory: SessionDirectory,
  request: IHqRequest<'items'>,
): Promise<IPage<IHistoryItem>> {
  const { turnId, nativeItemId, kinds, order, limit = LIMITS.defaultPageSize } = request;
  const cursors = new Cursors<string>(request);
  const found = await directory.findReadable(request);
  const { data, nextCursor } = await readStoredItems(directory, found, nativeItemId, {
    turnId,
    kinds,
    textLimit: request.textLimit ?? LIMITS.itemTextCharacters,
    isOldestFirst: order === 'oldest-first',
    limit,
    cursor: cursors.position,
  });
  // Drop the in-memory copies of items that the CLI has now saved, except those of the running turn: a subscriber that
  // joins late gets the turn's text from them.
  const saved = data.filter((item) => item.turnId !== found.thread?.activeTurnId);
  if (found.thread) directory.services.bus.windows.release(found.thread.id, saved);
  return { data: await present(directory, found, data), nextCursor: cursors.at(nextCursor) };
}

function keepEnd(whole: string | null): [text: string | null, isCut: boolean] {
  const text = whole && lastOfText(whole, LIMITS.itemTextCharacters).toWellFormed();
  return [text, text?.length !== whole?.length];
}

export async function describeItem(
  directory: SessionDirectory,
  request: ISessionRequest & IItemAddress,
): Promise<IItemDetail | null> {
  const found = await directory.findReadable(request);
  const detail = await readDetail(directory, found, request);
  if (!detail) return null;
  const { command, tool } = detail;
  const [item] = await present(directory, found, [cutItem(detail.item, LIMITS.itemTextCharacters)]);
  const [output, isOutputStartCut] = keepEnd(command?.output ?? null);
  const [result, isResultStartCut] = keepEnd(tool?.result ?? null);
  const files = detail.files.slice(0, LIMITS.itemFiles);
  let room = DIFF_CHARACTERS;
  return {
    item: item as IHistoryItem,
    command: command && { ...command, output, isOutputStartCut },
    tool: tool && {
      ...tool,
      input: tool.input && cutText(tool.input, TOOL_INPUT_CHARACTERS),
      result,
      isResultStartCut,
    },
    files: files.map((file) => {
      const diff = cutText(file.diff, room);
      room -= diff.length;
      return { ...file, diff };
    }),
    images: detail.images.slice(0, LIMITS.itemImages).map(describeImage),
  };
}

export async function readText(directory: SessionDirectory, request: ISessionRequest & IItemAddress): Promise<string> {
  const { turnId, nativeItemId } = request;
  const detail = await readDetail(directory, await directory.findReadable(request), request);
  if (!detail) throw new HqError('JG_AGENT_HQ_NOT_FOUND', `Turn ${turnId} has no item ${nativeItemId}.`);
  return detail.item.text;
}
