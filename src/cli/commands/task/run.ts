// The commands that start a task, move it on or stop it.

import { summarize, type Task } from '../../../controller/client/index.ts';
import { retryTask } from '../../../controller/client/workflows/index.ts';
import { COLLABORATION_LIMITS } from '../../../controller/contracts/limits.ts';
import type { IRequestSummary } from '../../../controller/contracts/tasks/records.ts';
import { ignore } from '../../../shared/base/async.ts';
import { conflict, invalidRequest } from '../../../shared/base/errors.ts';
import {
  type IInvocation,
  type IRunner,
  printNote,
  printResult,
  readPrompt,
  whenCutOff,
} from '../../framework/index.ts';
import { shortId } from '../../terminal/index.ts';
import { withClient } from '../common/index.ts';
import type { ITaskRunValues } from './flags.ts';
import { followTask, goalId } from './follow.ts';
import { findRequest, type ITaskValues, withTask } from './lookup.ts';
import { readMembers } from './members.ts';

type IFollowValues = ITaskValues & { detach: boolean };

async function readText(words: string[]): Promise<string> {
  const text = await readPrompt(words);
  const { bodyBytes } = COLLABORATION_LIMITS;
  if (Buffer.byteLength(text) <= bodyBytes) return text;
  throw invalidRequest(
    `The text has ${Buffer.byteLength(text)} bytes, and the limit is ${bodyBytes}. Put it in a file, and name that.`,
  );
}

/** Makes a runner that changes the task and then follows it. */
function changeAndFollow<Values>(
  change: (task: Task, values: Values) => Promise<unknown>,
): IRunner<Values & IFollowValues> {
  return (invocation) =>
    withTask(invocation, async (task, hq): Promise<number> => {
      await change(task, invocation.values);
      return followTask(hq, invocation, task, invocation.values.detach);
    });
}

export async function run(invocation: IInvocation<ITaskRunValues & { goal: string[] }>): Promise<number> {
  const { values } = invocation;
  const members = readMembers(values);
  const policy = {
    automaticTurnLimit: values.turns,
    spawnLimit: values.spawns,
    effects: values.effect.length > 0 ? [...new Set(values.effect)] : undefined,
  };
  const goal = await readText(values.goal);
  whenCutOff(() => 'The time ran out while the task was being started. "jg-agent-hq task list" shows whether it was.');
  return withClient(invocation, async (hq): Promise<number> => {
    const task = await hq.tasks.create({ title: summarize(goal), members, policy, operatorRef: values.operator });
    // The first Ctrl-C stops the task, since this command started it. The second exits.
    process.once('SIGINT', () => void task.stop().catch(ignore));
    if (members.lead?.worktree && !invocation.isJson)
      for (const { role, name } of await task.members())
        printNote(`${role} works in the worktree of thread ${name}. Afterwards: jg-agent-hq diff ${name}`);
    await task.request('lead', goal, { id: goalId(task) });
    return followTask(hq, invocation, task, values.detach);
  });
}

export function wait(invocation: IInvocation<ITaskValues>): Promise<number> {
  return withTask(invocation, (task, hq) => followTask(hq, invocation, task, false));
}

async function findRequestNeedingInput(task: Task): Promise<IRequestSummary> {
  const [only, another] = (await task.read('requests-list', { state: 'needs-input' })).data;
  if (only && !another) return only;
  throw conflict(
    `${only ? 'Several requests need' : 'No request needs'} input. See "task show", and name one with --request.`,
  );
}

export async function input(
  invocation: IInvocation<IFollowValues & { text: string[]; request: string | undefined }>,
): Promise<number> {
  const { request: chosen, detach } = invocation.values;
  const text = await readText(invocation.values.text);
  return withTask(invocation, async (task, hq): Promise<number> => {
    const { id } = await (chosen ? findRequest(task, chosen) : findRequestNeedingInput(task));
    await task.getRequest(id).input(text);
    return followTask(hq, invocation, task, detach);
  });
}

export const resume = changeAndFollow(async (task, { turns, all }: { turns: number | undefined; all: boolean }) => {
  if (turns !== undefined || all) {
    const { policy, revision } = await task.read('task-read', {});
    const change = {
      automaticTurnLimit: policy.automaticTurnLimit + (turns ?? 0),
      ...(all && { automaticDispatch: true }),
    };
    await task.change('task-policy-set', { policy: { ...policy, ...change }, expectedRevision: revision });
  }
  if (all)
    for (const { agentId, state } of await task.members())
      if (state === 'paused') await task.change('member-resume', { agentId });
  await task.resume();
});

export const retry = changeAndFollow((task) => retryTask(task));

export const dispatch = changeAndFollow(async (task, { request }: { request: string }) =>
  task.getRequest((await findRequest(task, request)).id).dispatch(),
);

export const cancel = changeAndFollow(async (task, { request }: { request: string }) =>
  task.getRequest((await findRequest(task, request)).id).cancel(),
);

function changeState(kind: 'task-pause' | 'task-stop'): IRunner<ITaskValues> {
  return (invocation) =>
    withTask(invocation, async (task): Promise<undefined> => {
      const changed = await task.change(kind, {});
      return printResult(invocation, kind, changed, () => `Task ${shortId(task.id)} is ${changed.state}.`);
    });
}

export const pause = changeState('task-pause');

export const stop = changeState('task-stop');
