import { isatty } from 'node:tty';
import type { HqClient } from '../../../controller/client/sdk/client.ts';
import type { Task } from '../../../controller/client/sdk/task.ts';
import type { IRequestOutcome } from '../../../controller/client/sdk/task-request.ts';
import type { ITaskWaitOptions } from '../../../controller/client/sdk/task-wait.ts';
import { ignore } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { derivedUuid } from '../../../shared/node/hash.ts';
import type { Invocation } from '../../framework/command.ts';
import { printJson, printNote, printText } from '../../framework/output.ts';
import { plain } from '../../framework/plain.ts';
import { mayHaveRun } from '../../framework/sent.ts';
import { timeLeftMs } from '../../framework/time-limit.ts';
import { terminalHandlers } from '../../terminal/ask.ts';
import { adviseOnApproval, EXIT_STATUSES } from '../../terminal/turn-report.ts';
import { adviseOnTask } from './advice.ts';
import { shortId } from './lookup.ts';
import { agentLabel, drawTree, readTree } from './tree.ts';
import { TreeView } from './tree-view.ts';

const STATUSES: Record<IRequestOutcome['status'], number> = { ...EXIT_STATUSES, 'needs-input': 3, blocked: 3 };

/** The request that `task run` makes. A task that has one is stopped once its main request is seen completed. */
export function goalId(task: Task): string {
  return derivedUuid(task.id, 'goal');
}

/** The goal or, in a task that a program made, the owner's latest request. */
export async function mainRequestId(task: Task): Promise<string> {
  for await (const { id, requester } of task.requests()) if (requester.kind === 'host') return id;
  throw new HqError('JG_AGENT_HQ_NOT_FOUND', 'The owner has asked for nothing in this task.');
}

/** Exact when piped. On a terminal, nothing in it can drive the screen. */
export function printReport(text: string): undefined {
  return printText(isatty(1) ? `${plain(text).trimEnd()}\n` : text);
}

export function waitOptions(task: Task, view: TreeView): ITaskWaitOptions {
  const onChange = async (): Promise<void> => view.show(drawTree(await readTree(task)));
  return { timeoutMs: timeLeftMs(), ...(view.isLive && { onChange }), ...terminalHandlers(view) };
}

async function advise(
  hq: HqClient,
  task: Task,
  { status, approvalId, notice, request }: IRequestOutcome,
): Promise<string | null> {
  const waitAgain = `jg-agent-hq task wait ${shortId(task.id)}`;
  if (status === 'timeout') return `The task is still running. Follow it with: ${waitAgain}`;
  if (status === 'failed')
    return `${notice ?? 'The agent reports that it failed.'}\nTo ask it again, with the reports that it was sent:\n  jg-agent-hq task retry ${shortId(task.id)}`;
  if (status === 'completed' || status === 'canceled') return notice;
  const tree = await readTree(task);
  if (!approvalId) return (await adviseOnTask(task, tree)) || `The request is ${request.state}.`;
  const { result: approval } = await hq.request({ kind: 'approval', approvalId });
  return `${adviseOnApproval(approval, agentLabel(tree, approval.threadId))}\nThen: ${waitAgain}`;
}

/** Stops a task that `task run` made, and ends its agents' processes. Each step fails only if it is done or moot. */
async function endRun(hq: HqClient, task: Task): Promise<void> {
  if (!(await task.getRequest(goalId(task)).read().catch(ignore))) return;
  await task.stop().catch(ignore);
  await Promise.allSettled((await task.members()).map(async ({ agentId }) => (await hq.threads.get(agentId)).close()));
}

/** Shows a task until its main request comes to rest, prints the outcome, and returns the exit status. */
export async function followTask(hq: HqClient, invocation: Invocation, task: Task): Promise<number> {
  mayHaveRun(task.id);
  const isJson = invocation.has('json');
  const print = (result: object): void =>
    printJson({ schemaVersion: 1, kind: invocation.name.replace(' ', '-'), result: { taskId: task.id, ...result } });
  if (invocation.has('detach')) {
    if (isJson) print({ status: 'detached' });
    else printText(`${task.id}\n`);
    return 0;
  }
  const view = new TreeView(process.stderr, !isJson);
  const request = task.getRequest(await mainRequestId(task));
  const options = waitOptions(task, view);
  try {
    const outcome = await request.wait(options);
    const isOver = ['completed', 'failed', 'canceled'].includes(outcome.status);
    if (outcome.status === 'completed') await endRun(hq, task);
    await options.onChange?.(await task.status());
    view.stop();
    if (isJson) print(outcome);
    else {
      if (isOver && outcome.report) printReport(outcome.report.text);
      const advice = await advise(hq, task, outcome);
      if (advice) printNote(advice);
    }
    return STATUSES[outcome.status];
  } finally {
    view.stop();
  }
}
