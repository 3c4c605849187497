import { basename, dirname } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { keepRecent } from '../../../../shared/base/recent.ts';
import { isInsideAny, realPathOf, systemCode } from '../../../../shared/node/files.ts';
import { openFile, signatureOf } from '../../../../shared/node/regular-file.ts';
import { type IDatabase, inTransaction } from '../../../../shared/node/sqlite.ts';
import { createMatcher } from '../../../../shared/node/text-search.ts';
import type { IPage } from '../../../contracts/primitives.ts';
import type { ISessionQuery, IStoredSession } from '../../port-history.ts';
import { clearEntries } from './database.ts';
import { readProgress } from './indexer.ts';
import { findTranscripts, folderTest, type ITranscriptFile, isInFolderOf, startDirectoryOf } from './projects.ts';
import { findSubagentTranscript, parseSubagentId } from './subagents.ts';
import { type ISummary, readPreview, readSummary } from './summary.ts';

/** How many files are summarized in one batch. A scan that finds no more changed files than this reads them all. */
const BATCH_FILES = 128;
const KEPT_SCANS = 4;
/** A page that is still not full after this long is returned as it is. */
const PAGE_MS = 10_000;

interface IKnownFile extends ITranscriptFile {
  /** Undefined until the file as it is now has been read. */
  summary: ISummary | 'unreadable' | undefined;
  /**
   * The file's position in this scan's order. It does not change when a summary comes later, so that no page skips or
   * repeats the file.
   */
  rank: number;
  /**
   * The session that the file holds, cached in memory while the file is unchanged. Null for a file that is no session
   * of the scan's roots.
   */
  session?: IStoredSession | null;
}

interface IScan {
  files: IKnownFile[];
  workspaces: Map<string, Promise<string>>;
}

function byRank(a: Pick<IKnownFile, 'rank' | 'nativeId'>, b: Pick<IKnownFile, 'rank' | 'nativeId'>): number {
  return b.rank - a.rank || Number(a.nativeId < b.nativeId) - Number(a.nativeId > b.nativeId);
}

function toKnown(file: ITranscriptFile, saved: string | null | undefined): IKnownFile {
  const summary: ISummary | undefined = saved ? JSON.parse(saved) : undefined;
  return { ...file, rank: 0, summary: summary?.signature === signatureOf(file.stats) ? summary : undefined };
}

function activityOf({ summary, stats }: IKnownFile): number {
  return typeof summary === 'object' ? summary.updatedAt : Math.floor(stats.mtimeMs);
}

function previewOf({ path, summary }: IKnownFile): string | null {
  if (typeof summary !== 'object' || !summary.prompt) return null;
  try {
    using file = openFile(path);
    return readPreview(file, summary.prompt);
  } catch {
    return null;
  }
}

/** Finds the sessions of a workspace, and reads no more of each file than its summary needs. */
export class Discovery {
  readonly #db: IDatabase;
  readonly #projects: string;
  /** The latest scan of each set of roots, from which later pages are served. Least recent first. */
  readonly #scans = new Map<string, IScan>();

  constructor(db: IDatabase, projects: string) {
    this.#db = db;
    this.#projects = projects;
  }

  async list({ roots, search, limit, cursor }: ISessionQuery): Promise<IPage<IStoredSession>> {
    const { files, workspaces } = (cursor && this.#scans.get(roots.join('\0'))) || this.#scan(roots);
    const [rank, nativeId = ''] = cursor?.split(':') ?? [];
    const remaining = cursor ? files.filter((file) => byRank({ rank: Number(rank), nativeId }, file) < 0) : files;
    const match = search === undefined ? undefined : createMatcher(search);
    const deadline = performance.now() + PAGE_MS;
    const data: IStoredSession[] = [];
    let count = 0;
    while (count < remaining.length && data.length < limit && performance.now() < deadline) {
      if (count > 0) await yieldToOthers();
      const batch = remaining.slice(count, count + limit - data.length);
      this.#summarize(batch);
      for (const file of batch) {
        if (file.session === undefined) file.session = await describe(file, roots, workspaces);
        const { session } = file;
        if (session && (!match || match(`${session.name ?? ''}\n${session.preview ?? ''}`))) data.push(session);
      }
      count += batch.length;
    }
    const last = count < remaining.length ? remaining[count - 1] : undefined;
    return { data, nextCursor: last ? `${last.rank}:${last.nativeId}` : null };
  }

  async find(nativeId: string, roots: readonly string[]): Promise<{ session: IStoredSession; path: string } | null> {
    const subagent = parseSubagentId(nativeId);
    if (subagent) return this.#findSubagent(nativeId, subagent, roots);
    const sql = 'SELECT summary FROM hq_transcript WHERE path = ?';
    const files = findTranscripts(this.#projects, roots, nativeId)
      .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)
      .map((file) => toKnown(file, this.#db.get<{ summary: string | null }>(sql, file.path)?.summary));
    this.#summarize(files);
    for (const file of files) {
      const session = await describe(file, roots, new Map());
      if (session) return { session, path: file.path };
    }
    return null;
  }

  async #findSubagent(
    nativeId: string,
    { sessionId, callId }: { sessionId: string; callId: string },
    roots: readonly string[],
  ): Promise<{ session: IStoredSession; path: string } | null> {
    const parent = await this.find(sessionId, roots);
    const file = parent?.session.isReadable ? findSubagentTranscript(parent.path, nativeId, callId) : undefined;
    if (!parent || !file) return null;
    const known = toKnown(file, undefined);
    this.#summarize([known]);
    const lineage = { sessionId, parentThreadId: sessionId, forkedFromId: null };
    const own = { nativeId, lineage, name: null, preview: previewOf(known), updatedAt: activityOf(known) };
    return { session: { ...parent.session, ...own }, path: file.path };
  }

  #scan(roots: readonly string[]): IScan {
    const db = this.#db;
    const rows = db.all<{ id: number; path: string; summary: string | null }>(
      'SELECT id, path, summary FROM hq_transcript',
    );
    const previous = new Map(this.#scans.get(roots.join('\0'))?.files.map((file) => [file.path, file]));
    const unseen = new Map(rows.map((row) => [row.path, row]));
    const files = findTranscripts(this.#projects, roots).map((file): IKnownFile => {
      const saved = unseen.get(file.path)?.summary;
      unseen.delete(file.path);
      const known = previous.get(file.path);
      const isUnchanged = typeof known?.summary === 'object' && known.summary.signature === signatureOf(file.stats);
      return isUnchanged && saved ? { ...known } : toKnown(file, saved);
    });
    const mayHold = folderTest(roots);
    inTransaction(db, (): void => {
      for (const { id, path } of unseen.values()) {
        if (!mayHold(basename(dirname(path)))) continue;
        clearEntries(db, id);
        db.run('DELETE FROM hq_transcript WHERE id = ?', id);
      }
    });
    if (files.filter(({ summary }) => !summary).length <= BATCH_FILES) this.#summarize(files);
    for (const file of files) file.rank = activityOf(file);

    const scan = { files: files.sort(byRank), workspaces: new Map() };
    keepRecent(this.#scans, roots.join('\0'), scan, KEPT_SCANS);
    return scan;
  }

  #summarize(files: readonly IKnownFile[]): void {
    const db = this.#db;
    const stale = files.filter(({ summary }) => !summary);
    if (stale.length === 0) return;
    inTransaction(db, (): void => {
      for (const known of stale) {
        try {
          using file = openFile(known.path);
          known.summary = readSummary(file, known.path, readProgress(db, known.path, file)?.titles ?? {});
        } catch (error) {
          known.summary = systemCode(error) === 'ENOENT' ? undefined : 'unreadable';
          continue;
        }
        db.run(
          'INSERT INTO hq_transcript (path, summary) VALUES (?, ?) ON CONFLICT (path) DO UPDATE SET summary = excluded.summary',
          known.path,
          JSON.stringify(known.summary),
        );
      }
    });
  }
}

/**
 * The workspace of a transcript, or undefined if the file is not to be listed. A damaged file does not say where it was
 * written, so it is listed, as unreadable, only if it lies in the project folder of one of the roots.
 */
async function workspaceOf(
  { path, summary, isLinked }: IKnownFile,
  roots: readonly string[],
  resolved: IScan['workspaces'],
): Promise<string | undefined> {
  if (!summary) return undefined;
  if (summary === 'unreadable' || summary.cwd === null) {
    const isBroken = summary === 'unreadable' || summary.isDamaged;
    return isBroken ? roots.find((root) => isInFolderOf(root, path)) : undefined;
  }
  const start = startDirectoryOf(path, summary.cwd);
  const key = `${dirname(path)}\0${summary.cwd}`;
  const workspace = resolved.get(key) ?? realPathOf(start);
  resolved.set(key, workspace);
  // A folder that has moved and left a link behind still has its transcripts under its old name.
  const isAllowed = roots.includes(start) || isInsideAny(roots, await workspace);
  if (isAllowed) return isInsideAny(roots, start) && isInFolderOf(start, path) ? start : workspace;
  // After moving a project, people link its new folder to the old one, and the CLI then resumes the sessions there.
  const isMoved = isLinked && !isInFolderOf(start, path);
  return isMoved ? roots.find((root) => isInFolderOf(root, path)) : undefined;
}

async function describe(
  file: IKnownFile,
  roots: readonly string[],
  resolved: IScan['workspaces'],
): Promise<IStoredSession | null> {
  const workspaceRoot = await workspaceOf(file, roots, resolved);
  if (!workspaceRoot) return null;
  const summary = typeof file.summary === 'object' && file.summary.cwd !== null ? file.summary : null;
  return {
    nativeId: file.nativeId,
    workspaceRoot,
    name: summary?.customTitle || summary?.aiTitle || summary?.summary || null,
    preview: summary && previewOf(file),
    state: 'unknown',
    isReadable: summary !== null,
    lineage: null,
    createdAt: summary?.createdAt ?? null,
    updatedAt: activityOf(file),
  };
}
