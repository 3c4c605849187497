import { relative } from 'node:path';
import { colors } from 'consola/utils';
import type { ISearchHit } from '../../../controller/contracts/history/history.ts';
import type { IThreadSummary } from '../../../controller/contracts/history/sessions.ts';
import { oneLine } from '../../framework/plain.ts';
import { table } from '../../terminal/layout.ts';

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
] as const;
const EXCERPT_WIDTH = 400;

export function ago(time: number): string {
  const elapsed = Date.now() - time;
  const [unit, length] = UNITS.find(([, each]) => elapsed >= each) ?? [];
  return length ? `${Math.floor(elapsed / length)}${unit} ago` : 'now';
}

function holderOf({ terminal, ownership, state }: IThreadSummary): string | null {
  if (terminal) return terminal.kind === 'background' ? `background ${terminal.attachId}` : 'terminal';
  if (ownership !== 'external') return 'thread';
  return state === 'closed' || state === 'unknown' ? null : 'terminal';
}

/** The folder has a column only when some session is not in the working directory. */
export function sessionTable(sessions: readonly IThreadSummary[]): string {
  const rows = sessions.map((session) => ({
    id: session.nativeId,
    agent: session.provider,
    state: session.historyState === 'unavailable' ? 'unreadable' : session.state,
    in: holderOf(session),
    active: ago(session.updatedAt),
    folder: relative(process.cwd(), session.workspaceRoot) || '.',
    title: [...new Set([session.name, session.preview])].filter(Boolean).join(': ') || null,
  }));
  const isElsewhere = rows.some(({ folder }) => folder !== '.');
  return table(rows, 0, ['id', 'agent', 'state', 'in', 'active', ...(isElsewhere ? ['folder'] : []), 'title']);
}

/** A hit, under its session's heading unless the one before was in the same session. */
export function describeHit(hit: ISearchHit, previous: ISearchHit | undefined): string {
  const { provider, nativeId, name, kind, createdAt, excerpt } = hit;
  const title = colors.bold(oneLine(`${provider} ${nativeId} ${name ?? ''}`, EXCERPT_WIDTH));
  const heading = previous?.nativeId === nativeId ? '' : `${previous ? '\n' : ''}${title}\n`;
  return `${heading}  ${colors.dim(`${kind}${createdAt ? `, ${ago(createdAt)}` : ''}:`)} ${oneLine(excerpt, EXCERPT_WIDTH)}\n`;
}
