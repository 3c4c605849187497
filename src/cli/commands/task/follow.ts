// Follows a task on behalf of a command, and prints how its main request ended.

import { isatty } from 'node:tty';
import type { HqClient, IRequestOutcome, ITaskWaitOptions, Task } from '../../../controller/client/index.ts';
import { ignore } from '../../../shared/base/async.ts';
import { derivedUuid } from '../../../shared/node/hash.ts';
import {
  EXIT,
  type IInvocation,
  mayHaveRun,
  plain,
  printEnvelope,
  printNote,
  printText,
  timeLeftMs,
  whenCutOff,
} from '../../framework/index.ts';
import { adviseOnApproval, shortId, TURN_EXIT_STATUSES, terminalHandlers } from '../../terminal/index.ts';
import { adviseOnTask } from './advice.ts';
import { agentLabel, drawTree, readTree } from './tree.ts';
import { TreeView } from './tree-view.ts';

const STATUSES: Record<IRequestOutcome['status'], number> = {
  ...TURN_EXIT_STATUSES,
  'needs-input': EXIT.needsPerson,
  blocked: EXIT.needsPerson,
};

/**
 * The ID of the task request that `task run` makes for its goal. A task that has a request with this ID was created by
 * `task run`, so the command line stops the task once that request is completed.
 */
export function goalId(task: Task): string {
  return derivedUuid(task.id, 'goal');
}

/** Prints a report: exactly when piped, and escaped on a terminal. */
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

/**
 * Stops a task that `task run` created, and closes its members' threads. Errors are ignored, since each only means that
 * the step is already done.
 */
async function endRun(hq: HqClient, task: Task): Promise<void> {
  if (!(await task.getRequest(goalId(task)).read().catch(ignore))) return;
  await task.stop().catch(ignore);
  await Promise.allSettled((await task.members()).map(async ({ agentId }) => (await hq.threads.get(agentId)).close()));
}

/**
 * Shows a task until its main request ends or is blocked, prints the outcome, and returns the exit status. With
 * `isDetached` it only prints the task's ID.
 */
export async function followTask(
  hq: HqClient,
  invocation: IInvocation,
  task: Task,
  isDetached: boolean,
): Promise<number> {
  whenCutOff(() => `The time ran out. The task goes on. Follow it with: jg-agent-hq task wait ${shortId(task.id)}`);
  mayHaveRun(task.id);
  const { isJson } = invocation;
  const print = (result: object): void =>
    printEnvelope(invocation.name.replace(' ', '-'), { taskId: task.id, ...result });
  if (isDetached) {
    if (isJson) print({ status: 'detached' });
    else printText(`${task.id}\n`);
    return 0;
  }
  const view = new TreeView(process.stderr, !isJson);
  const request = await task.mainRequest();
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
