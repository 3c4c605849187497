import type { HqClient } from '../../../controller/client/index.ts';
import type { IApproval, IApprovalState } from '../../../controller/contracts/threads/approvals.ts';
import { revealed } from '../../../shared/base/revealed.ts';
import { ago } from '../../../shared/base/time.ts';
import { type IInvocation, printResult, printText, wantsJson } from '../../framework/index.ts';
import { describeFolder, shortId, table } from '../../terminal/index.ts';
import { findThread, withClient } from '../common/index.ts';
import type { IPageValues } from '../flags.ts';

type IListValues = IPageValues & { threadId: string | undefined; state: IApprovalState | undefined };

/** The folder has a column only when the threads are in more than one. */
async function approvalTable(hq: HqClient, approvals: readonly IApproval[]): Promise<string> {
  const threadIds = [...new Set(approvals.map(({ threadId }) => threadId))];
  const threads = await Promise.all(threadIds.map((id) => hq.threads.get(id)));
  const rows = approvals.map(({ id, threadId, kind, state, createdAt, presentation }) => {
    const thread = threads.find((each) => each.id === threadId);
    return {
      id: shortId(id),
      thread: thread?.name,
      folder: thread && describeFolder(thread.workspaceRoot),
      kind,
      state,
      asked: ago(createdAt),
      title: presentation && revealed(presentation.title),
    };
  });
  const folder = new Set(rows.map((row) => row.folder)).size > 1 ? ['folder'] : [];
  return table(rows, 0, ['id', 'thread', ...folder, 'kind', 'state', 'asked', 'title']);
}

export function list(invocation: IInvocation<IListValues>): Promise<undefined> {
  const { threadId: given, state, limit, cursor } = invocation.values;
  return withClient(invocation, async (hq): Promise<undefined> => {
    const threadId = given === undefined ? undefined : (await findThread(hq, given)).id;
    const { result } = await hq.request({ kind: 'approvals', threadId, state, limit, cursor });
    if (wantsJson(invocation) || result.data.length === 0)
      return printResult(invocation, 'approvals', result, () => 'Nothing to show.');
    const more = result.nextCursor ? `There are more: add --cursor ${result.nextCursor}\n` : '';
    return printText(`${await approvalTable(hq, result.data)}\n${more}`);
  });
}
