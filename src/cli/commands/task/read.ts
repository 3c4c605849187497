import type { HqClient } from '../../../controller/client/index.ts';
import { LIMITS } from '../../../controller/contracts/limits.ts';
import type { ITaskSummary } from '../../../controller/contracts/tasks/records.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { ago } from '../../../shared/base/time.ts';
import { type IInvocation, printEnvelope, printNote, printText, wantsJson } from '../../framework/index.ts';
import { shortId, table } from '../../terminal/index.ts';
import { nullIfNotFound, withClient } from '../common/index.ts';
import { adviseOnTask } from './advice.ts';
import { printReport, waitOptions } from './follow.ts';
import { findRequest, type ITaskValues, withTask } from './lookup.ts';
import { drawTree, readTree } from './tree.ts';
import { TreeView } from './tree-view.ts';

/** A task's row. `goal` is the state of its main request, since a task that succeeded and one that was given up are both stopped. */
async function toRow(
  hq: HqClient,
  { id, state, automaticTurnCount: turns, updatedAt, title }: ITaskSummary,
): Promise<Record<string, unknown>> {
  const request = await (await hq.tasks.get(id)).mainRequest().catch(nullIfNotFound);
  return { id: shortId(id), state, goal: (await request?.read())?.state, turns, active: ago(updatedAt), title };
}

export function list(
  invocation: IInvocation<{ limit: number | undefined; operator: string | undefined }>,
): Promise<undefined> {
  const limit = invocation.values.limit ?? LIMITS.defaultPageSize;
  return withClient(invocation, async (hq): Promise<undefined> => {
    const all: ITaskSummary[] = [];
    for await (const task of hq.tasks.list({ operatorRef: invocation.values.operator }))
      if (all.push(task) > limit) break;
    const result = { data: all.slice(0, limit), hasMore: all.length > limit };
    if (wantsJson(invocation)) return printEnvelope('task-list', result);
    if (all.length === 0) return printText('There is no task yet. "task run" starts one.\n');
    const rows = await Promise.all(result.data.map((summary) => toRow(hq, summary)));
    return printText(`${table(rows, 0)}\n${result.hasMore ? 'There are more: raise --limit.\n' : ''}`);
  });
}

export function show(invocation: IInvocation<ITaskValues>): Promise<undefined> {
  return withTask(invocation, async (task): Promise<undefined> => {
    if (wantsJson(invocation)) return printEnvelope('task-show', await readTree(task));
    const view = new TreeView(process.stdout, true);
    if (view.isLive) await task.wait(waitOptions(task, view));
    const tree = await readTree(task);
    if (view.isLive) view.show(drawTree(tree));
    else printText(`${drawTree(tree).join('\n')}\n`);
    view.stop();
    const advice = await adviseOnTask(task, tree);
    if (advice) printNote(advice);
  });
}

export function report(invocation: IInvocation<ITaskValues & { request: string | undefined }>): Promise<undefined> {
  const chosen = invocation.values.request;
  return withTask(invocation, async (task): Promise<undefined> => {
    const requestId = (await (chosen === undefined ? task.mainRequest() : findRequest(task, chosen))).id;
    const { lastReportId, state } = await task.getRequest(requestId).read();
    if (!lastReportId)
      throw new HqError('JG_AGENT_HQ_NOT_FOUND', `Request ${shortId(requestId)} is ${state}, and has no report.`);
    const whole = await task.report(lastReportId);
    if (invocation.isJson) printEnvelope('task-report', whole);
    else printReport(whole.text);
  });
}
