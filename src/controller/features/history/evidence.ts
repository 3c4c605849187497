import { cutUtf8, fitUtf8, printedBytes } from '../../../shared/base/text.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import type { IEvidenceFragment } from '../../contracts/history/history.ts';
import type { IBoundedSummary, IThreadSummary } from '../../contracts/history/sessions.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IPage } from '../../contracts/primitives.ts';
import { staleCursor } from '../../providers/stored-items.ts';
import { Cursors } from './cursor.ts';
import type { SessionDirectory } from './directory.ts';
import type { HeldPage } from './held-page.ts';
import { readStoredItems } from './items.ts';
import { listSessions } from './listing.ts';
import { withProvenance } from './provenance.ts';

/** The bytes of a response that are reserved for everything but its rows, including a cursor. */
const ENVELOPE_BYTES = 2048;
/** The least room for text in which a fragment is started. With less, the fragment goes in the next response. */
const MIN_TEXT_BYTES = 256;

/**
 * Where a read of a session's text goes on: the provider's page cursor, an item in that page, the hash of the item's
 * text, and an offset in that text.
 */
type IPosition = [page: string | null, itemId?: string, sha256?: string, offsetBytes?: number];

function sourceLimit(limit: number = LIMITS.defaultPageSize): number {
  return Math.min(limit, LIMITS.evidenceItems);
}

function bounded(summary: IThreadSummary): IBoundedSummary {
  const name = summary.name && cutUtf8(Buffer.from(summary.name), LIMITS.titleBytes);
  return { ...summary, name, isNameTruncated: name?.length !== summary.name?.length };
}

export async function listBoundedSessions(
  directory: SessionDirectory,
  request: IHqRequest<'sessions'>,
): Promise<IPage<IBoundedSummary>> {
  for (let limit = sourceLimit(request.limit); ; limit = Math.ceil(limit / 2)) {
    const page = await listSessions(directory, request, limit);
    const data = page.data.map(bounded);
    if (limit === 1 || printedBytes(data) + (page.nextCursor?.length ?? 0) <= LIMITS.evidenceBytes - ENVELOPE_BYTES)
      return { data, nextCursor: page.nextCursor };
  }
}

export async function listEvidence(
  directory: SessionDirectory,
  held: HeldPage,
  request: IHqRequest<'session-evidence'>,
): Promise<IPage<IEvidenceFragment>> {
  const { provider, nativeId, turnId, nativeItemId, kinds } = request;
  const cursors = new Cursors<IPosition>(request);
  const [cursor = null, resumeId, resumeHash, resumeOffset = 0] = cursors.position ?? [];
  const found = await directory.findReadable(request);
  const limit = sourceLimit(request.limit);
  const query = { turnId, kinds, textLimit: null, isOldestFirst: false, limit, cursor: cursor ?? undefined };
  const key = JSON.stringify([provider, nativeId, found.stored.updatedAt, nativeItemId, query]);
  const page = await held.read(key, () => readStoredItems(directory, found, nativeItemId, query));
  const first = resumeId === undefined ? 0 : page.data.findIndex(({ id }) => id === resumeId);
  if (first === -1) throw staleCursor();

  const data: IEvidenceFragment[] = [];
  let room = (request.maxBytes ?? LIMITS.evidenceBytes) - ENVELOPE_BYTES;
  for (const item of await withProvenance(directory.services, found.thread?.id, page.data.slice(first))) {
    const { id: itemId, kind, provenance, bytes, hash } = item;
    if (itemId === resumeId && hash !== resumeHash) throw staleCursor();
    const offsetBytes = itemId === resumeId ? resumeOffset : 0;
    const stopAt = (offset: number): IPage<IEvidenceFragment> => ({
      data,
      nextCursor: cursors.at([cursor, itemId, hash, offset]),
    });
    const fragment: IEvidenceFragment = {
      reference: { provider, nativeId, turnId: item.turnId, itemId, sha256: hash },
      text: '',
      offsetBytes,
      totalBytes: bytes.length,
      isComplete: false,
      contentState: kind === 'unsupported' ? 'unsupported' : item.isPreview ? 'preview' : 'available',
      type: item.nativeType,
      kind,
      provenance,
    };
    room -= printedBytes(fragment);
    if (room < MIN_TEXT_BYTES) return stopAt(offsetBytes);
    const text = fitUtf8(bytes.subarray(offsetBytes, offsetBytes + LIMITS.evidenceTextBytes), room);
    const end = offsetBytes + Buffer.byteLength(text);
    room -= printedBytes(text);
    data.push({ ...fragment, text, isComplete: end === bytes.length && fragment.contentState === 'available' });
    if (end < bytes.length) return stopAt(end);
  }
  return { data, nextCursor: cursors.at(page.nextCursor === null ? null : [page.nextCursor]) };
}
