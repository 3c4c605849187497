import { cutText } from '../../../../shared/base/text.ts';
import { type IOpenFile, type ISpan, signatureOf } from '../../../../shared/node/regular-file.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { toPreview } from '../../stored-items.ts';
import { titleWithoutWrappers } from '../../wrappers.ts';
import { asText, type IJsonObject } from '../untyped-json.ts';
import { readLine, readLines } from './lines.ts';
import { isInFolderOf, startDirectoryOf } from './projects.ts';
import { readRecord, timeOf } from './records.ts';
import { readTail } from './tail.ts';

/**
 * How many bytes past the first record are searched for a prompt. It is also the size of the largest prompt that is
 * used for a preview.
 */
const PROMPT_BYTES = 1024 * 1024;
/** How much of a file's start is read. A transcript can open with two copies of a prompt of the largest size. */
const HEAD_BYTES = 2 * LIMITS.frameBytes;

export interface ITitles {
  customTitle?: string;
  aiTitle?: string;
  /** The title that older versions of the CLI wrote. */
  summary?: string;
}

/** For each type of record that gives a title, the field that holds it. */
const TITLE_FIELDS: ReadonlyMap<unknown, keyof ITitles> = new Map([
  ['custom-title', 'customTitle'],
  ['ai-title', 'aiTitle'],
  ['summary', 'summary'],
]);

/** What a listing needs of a file. It holds the position of the first prompt, and none of the conversation's text. */
export interface ISummary extends ITitles {
  signature: string;
  /** The folder of the first record that has one or, once `/cd` has moved the file, of the latest. */
  cwd: string | null;
  /** When there is no `cwd`, whether the cause is damage, and not that the file has no message yet. */
  isDamaged: boolean;
  prompt: ISpan | null;
  createdAt: number | null;
  updatedAt: number;
}

export function noteTitle(titles: ITitles, raw: IJsonObject): void {
  const field = TITLE_FIELDS.get(raw.type);
  const title = field ? asText(raw[field]) : null;
  if (field && title !== null)
    titles[field] = cutText(titleWithoutWrappers(title) ?? '', LIMITS.titleCharacters).toWellFormed();
}

function promptOf(raw: IJsonObject): string | null {
  const record = readRecord(raw);
  return record !== 'damaged' && record?.role === 'prompt'
    ? record.content?.sentText || (record.content?.text ?? null)
    : null;
}

function readHead(file: IOpenFile, summary: ISummary): void {
  let end = HEAD_BYTES;
  for (const { start, length, value, isEnded } of readLines(file, 0)) {
    if (start > end) return;
    if (value === 'damaged' && isEnded) summary.isDamaged = true;
    if (typeof value === 'string') continue;
    noteTitle(summary, value);
    if (summary.cwd === null && asText(value.cwd)?.startsWith('/')) {
      summary.cwd = asText(value.cwd);
      summary.createdAt = timeOf(value);
      end = start + PROMPT_BYTES;
    }
    const prompt = length <= PROMPT_BYTES ? promptOf(value) : null;
    // A command such as /clear makes a poor preview, so a later prompt replaces it.
    if (prompt && (!summary.prompt || !prompt.startsWith('/'))) summary.prompt = { start, length };
    if (summary.cwd !== null && prompt && !prompt.startsWith('/')) return;
  }
}

function readEnd(file: IOpenFile, path: string, summary: ISummary): void {
  const lastWith = readTail(file);
  for (const token of ['"custom-title"', '"ai-title"', '"type":"summary"']) noteTitle(summary, lastWith(token) ?? {});
  summary.updatedAt = Math.max(summary.updatedAt, timeOf(lastWith('"timestamp"') ?? {}) ?? 0);
  const fits = (cwd: string | null): boolean =>
    cwd?.startsWith('/') === true && isInFolderOf(startDirectoryOf(path, cwd), path);
  const movedTo = asText(lastWith('"relocatedCwd"')?.relocatedCwd);
  if (summary.cwd === null || (movedTo === null && fits(summary.cwd))) return;
  summary.cwd = [movedTo, asText(lastWith('"cwd"')?.cwd)].find(fits) ?? summary.cwd;
}

/** Reads a file up to its first prompt, and its last 64 KiB. `known` are titles that a full reading found. */
export function readSummary(file: IOpenFile, path: string, known: ITitles): ISummary {
  const summary: ISummary = {
    signature: signatureOf(file.stats),
    cwd: null,
    isDamaged: false,
    prompt: null,
    createdAt: null,
    updatedAt: Math.floor(file.stats.mtimeMs),
  };
  readHead(file, summary);
  readEnd(file, path, Object.assign(summary, known));
  return summary;
}

export function readPreview(file: IOpenFile, prompt: ISpan): string | null {
  const value = readLine(file, prompt);
  return typeof value === 'string' ? null : toPreview(promptOf(value) ?? '');
}
