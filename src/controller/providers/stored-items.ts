import { HqError } from '../../shared/base/errors.ts';
import { cutText } from '../../shared/base/text.ts';
import { sha256 } from '../../shared/node/hash.ts';
import { createMatcher } from '../../shared/node/text-search.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { IProviderItem } from './port.ts';
import type { IIndexedBytes, IStoredHit, IStoredItem } from './port-history.ts';

/**
 * The content of an item, as a provider converts it from its CLI's format. Live and saved items use the same
 * conversion.
 */
export interface IItemContent extends Omit<IProviderItem, 'id' | 'turnId' | 'ofSubagentId' | 'unsavedAfter'> {
  /** For a user's message: its text as it was sent, without attachments. */
  sentText?: string;
  isPreview?: boolean;
}

interface IItemPlace extends Pick<IStoredItem, 'id' | 'turnId' | 'createdAt' | 'nativeType'> {
  inputId: string | null;
}

export function toStoredItem(
  { inputId, ...place }: IItemPlace,
  {
    kind,
    text: whole,
    callId = null,
    outcome = null,
    files = [],
    subagentId,
    sentText,
    isPreview = false,
  }: IItemContent,
  textLimit: number | null,
): IStoredItem {
  const text = cutText(whole, textLimit ?? whole.length).toWellFormed();
  const own = sentText !== undefined &&
    sentText !== whole && { text: cutText(sentText, textLimit ?? sentText.length).toWellFormed() };
  return {
    ...place,
    kind,
    text,
    isTruncated: text.length < whole.length,
    callId,
    outcome,
    files: files.slice(0, LIMITS.itemFiles),
    ...(subagentId && { subagentId }),
    isPreview,
    input: sentText === undefined ? null : { id: inputId, sha256: sha256(sentText), ...own },
  };
}

/** Like `createMatcher`. A tool's input is shown as JSON, so there the text may also stand escaped. */
export function createItemMatcher(wanted: string): (item: Pick<IItemContent, 'kind' | 'text'>) => string | null {
  const escaped = JSON.stringify(wanted).slice(1, -1);
  const match = createMatcher(wanted);
  const matchEscaped = createMatcher(escaped);
  return ({ kind, text }) => match(text) ?? (kind === 'tool' && escaped !== wanted ? matchEscaped(text) : null);
}

export function toHit(
  { id, turnId, kind, createdAt }: Pick<IStoredItem, 'id' | 'turnId' | 'kind' | 'createdAt'>,
  excerpt: string,
): IStoredHit {
  return { turnId, nativeItemId: id, kind, excerpt, createdAt };
}

/** The start of a first prompt, on one line. */
export function toPreview(prompt: string): string | null {
  const start = cutText(prompt.trimStart(), LIMITS.previewCharacters * 4).replace(/\s+/g, ' ');
  return cutText(start.trimEnd(), LIMITS.previewCharacters).toWellFormed() || null;
}

/**
 * The error for a read that has timed out while indexing goes on in the background. The SDK's history reads retry on
 * it.
 */
export function stillIndexing(what: string, bytes?: IIndexedBytes | null): HqError {
  const share = bytes ? `, and is ${Math.floor((100 * bytes.indexedBytes) / (bytes.totalBytes || 1))}% done` : '';
  const message = `${what}${share}. That goes on in the background, so try again shortly.`;
  return new HqError('JG_AGENT_HQ_BUSY', message, { reason: 'indexing', nativeRejection: true });
}

export function staleCursor(): HqError {
  return new HqError('JG_AGENT_HQ_CURSOR_INVALID', 'The history has changed since that page. Start again without it.');
}
