import type { HqClient } from '../../../controller/client/index.ts';
import type { IApproval, IApprovalState } from '../../../controller/contracts/threads/approvals.ts';
import { revealed } from '../../../shared/base/revealed.ts';
import { ago } from '../../../shared/base/time.ts';
import { type IInvocation, printEnvelope, printResult, printText, wantsJson } from '../../framework/index.ts';
import { describeFolder, shortId, table } from '../../terminal/index.ts';
import { findThread, readEveryProject, wantsAll, withClient } from '../common/index.ts';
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

async function listAll(invocation: IInvocation<IListValues>): Promise<undefined> {
  const { state, limit } = invocation.values;
  const { answers } = await readEveryProject(invocation, async (hq) => {
    const { data } = (await hq.request({ kind: 'approvals', state, limit })).result;
    return { data, text: data.length > 0 && !wantsJson(invocation) ? await approvalTable(hq, data) : null };
  });
  const data = answers.flatMap(({ project, result }) =>
    result.data.map((approval) => ({ ...approval, project: project.name })),
  );
  if (wantsJson(invocation)) return printEnvelope('approvals', { data, nextCursor: null });
  const tables = answers.flatMap(({ project, result }) => (result.text ? [`${project.name}\n${result.text}`] : []));
  return printText(`${tables.join('\n\n') || 'No running controller has an approval.'}\n`);
}

export function list(invocation: IInvocation<IListValues & { all?: boolean }>): Promise<undefined> {
  const { threadId: given, state, limit, cursor } = invocation.values;
  if (given === undefined && wantsAll(invocation)) return listAll(invocation);
  return withClient(invocation, async (hq): Promise<undefined> => {
    const threadId = given === undefined ? undefined : (await findThread(hq, given)).id;
    const { result } = await hq.request({ kind: 'approvals', threadId, state, limit, cursor });
    if (wantsJson(invocation) || result.data.length === 0)
      return printResult(invocation, 'approvals', result, () => 'Nothing to show.');
    const more = result.nextCursor ? `There are more: add --cursor ${result.nextCursor}\n` : '';
    return printText(`${await approvalTable(hq, result.data)}\n${more}`);
  });
}
