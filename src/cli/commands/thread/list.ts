import type { IManagedThread } from '../../../controller/contracts/threads/threads.ts';
import { ago } from '../../../shared/base/time.ts';
import { type IInvocation, printResult, printText, wantsJson } from '../../framework/index.ts';
import { describeFolder, shortId, table } from '../../terminal/index.ts';
import { type ILastInput, readLastInput, withClient } from '../common/index.ts';
import type { IPageValues } from '../flags.ts';

type IThreadRow = IManagedThread & ILastInput;

/** The folder has a column only when the threads are in more than one, and the branch only when one has a worktree. */
function threadTable(threads: readonly IThreadRow[]): string {
  const rows = threads.map((thread) => ({
    thread: thread.name,
    id: shortId(thread.id),
    provider: thread.provider,
    state: thread.isArchived ? 'archived' : thread.state,
    last: thread.lastOutcome,
    active: ago(thread.activeAt),
    folder: describeFolder(thread.workspaceRoot),
    branch: thread.worktree?.isRemoved === false ? thread.worktree.branch : null,
  }));
  const folder = new Set(rows.map((row) => row.folder)).size > 1 ? ['folder'] : [];
  const branch = rows.some((row) => row.branch !== null) ? ['branch'] : [];
  return table(rows, 0, ['thread', 'id', 'provider', 'state', 'last', 'active', ...folder, ...branch]);
}

export function list(invocation: IInvocation<IPageValues>): Promise<undefined> {
  const { limit, cursor } = invocation.values;
  return withClient(invocation, async (hq): Promise<undefined> => {
    const { data: records, nextCursor } = (await hq.request({ kind: 'managed-threads', limit, cursor })).result;
    const data = await Promise.all(
      records.map(async (record) => ({ ...record, ...(await readLastInput(hq, record.id)) })),
    );
    if (wantsJson(invocation) || data.length === 0)
      return printResult(
        invocation,
        'thread-list',
        { data, nextCursor },
        () => 'There is no thread yet. "run" starts one.',
      );
    return printText(`${threadTable(data)}\n${nextCursor ? `There are more: add --cursor ${nextCursor}\n` : ''}`);
  });
}
