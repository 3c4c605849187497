import { colors } from 'consola/utils';
import type { HqClient } from '../../../controller/client/index.ts';
import type { ISearchHit } from '../../../controller/contracts/history/history.ts';
import type { IThreadSummary } from '../../../controller/contracts/history/sessions.ts';
import { ignore } from '../../../shared/base/async.ts';
import { ago } from '../../../shared/base/time.ts';
import { oneLine } from '../../framework/index.ts';
import { describeFolder, table } from '../../terminal/index.ts';
import { readLastInput } from '../common/index.ts';

const EXCERPT_WIDTH = 400;

/** What has a session open: a thread, a terminal or a background process. Null if nothing has. */
function holderOf({ terminal, ownership, state }: IThreadSummary): string | null {
  if (terminal) return terminal.kind === 'background' ? `background ${terminal.attachId}` : 'terminal';
  if (ownership !== 'external') return 'thread';
  return state === 'closed' || state === 'unknown' ? null : 'terminal';
}

/** A table of sessions. The folder has a column only if some session is not in the working directory. */
export async function sessionTable(hq: HqClient, sessions: readonly IThreadSummary[]): Promise<string> {
  // Only a thread's outcome is known, and a session is still listed if its thread cannot be read.
  const inputs = await Promise.all(
    sessions.map(({ managedId }) => (managedId ? readLastInput(hq, managedId).catch(ignore) : undefined)),
  );
  const rows = sessions.map((session, index) => ({
    session: session.nativeId,
    provider: session.provider,
    state: session.historyState === 'unavailable' ? 'unreadable' : session.state,
    last: inputs[index]?.lastOutcome,
    in: holderOf(session),
    active: ago(session.updatedAt),
    folder: describeFolder(session.workspaceRoot),
    title: [...new Set([session.name, session.preview])].filter(Boolean).join(': ') || null,
  }));
  const isElsewhere = rows.some(({ folder }) => folder !== '.');
  return table(rows, 0, [
    'session',
    'provider',
    'state',
    'last',
    'in',
    'active',
    ...(isElsewhere ? ['folder'] : []),
    'title',
  ]);
}

/** A search hit, under a heading for its session unless the previous hit was in the same one. */
export function describeHit(hit: ISearchHit, previous: ISearchHit | undefined): string {
  const { provider, nativeId, name, kind, createdAt, excerpt } = hit;
  const title = colors.bold(oneLine(`${provider} ${nativeId} ${name ?? ''}`, EXCERPT_WIDTH));
  const heading = previous?.nativeId === nativeId ? '' : `${previous ? '\n' : ''}${title}\n`;
  return `${heading}  ${colors.dim(`${kind}${createdAt ? `, ${ago(createdAt)}` : ''}:`)} ${oneLine(excerpt, EXCERPT_WIDTH)}\n`;
}

export function projectSessionTable(sessions: readonly (IThreadSummary & { project: string })[]): string {
  const rows = sessions.map((session) => ({
    project: session.project,
    session: session.nativeId,
    provider: session.provider,
    state: session.state,
    in: holderOf(session),
    active: ago(session.updatedAt),
    title: [...new Set([session.name, session.preview])].filter(Boolean).join(': ') || null,
  }));
  return table(rows, 0);
}
