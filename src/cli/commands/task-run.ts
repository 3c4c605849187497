import { summarize, type Task } from '../../client/sdk/task.ts';
import type { ITaskMember } from '../../client/sdk/tasks.ts';
import type { IRequestSummary } from '../../contracts/collaboration/records.ts';
import type { IWorkEffect } from '../../contracts/collaboration/values.ts';
import { conflict, invalidRequest } from '../../contracts/errors.ts';
import { COLLABORATION_LIMITS } from '../../contracts/limits.ts';
import { ignore } from '../../platform/async.ts';
import { withClient } from '../client.ts';
import type { Invocation } from '../command.ts';
import { printResult } from '../output.ts';
import { readPrompt } from '../prompt-text.ts';
import { readRules } from '../settings-flags.ts';
import { followTask, goalId } from '../tasks/follow.ts';
import { findRequest, shortId, withTask } from '../tasks/lookup.ts';

async function readText(words: string[]): Promise<string> {
  const text = await readPrompt(words);
  const { bodyBytes } = COLLABORATION_LIMITS;
  if (Buffer.byteLength(text) <= bodyBytes) return text;
  throw invalidRequest(
    `The text has ${Buffer.byteLength(text)} bytes, and the limit is ${bodyBytes}. Put it in a file, and name that.`,
  );
}

/** A member's role is its provider unless one is given, and a repeated one is numbered. */
function readMembers(invocation: Invocation): Record<string, ITaskMember> {
  const rules = readRules(invocation);
  const members = new Map<string, ITaskMember>();
  for (const given of [
    `lead=${invocation.text('lead')}`,
    ...invocation.texts('with').flatMap((each) => each.split(',')),
  ]) {
    const [base = '', provider = base, extra] = given.split('=').map((part) => part.trim().toLowerCase());
    if (!base || !provider || extra !== undefined)
      throw invalidRequest('--lead takes PROVIDER, and --with takes PROVIDER or ROLE=PROVIDER.');
    let role = base;
    for (let number = 2; members.has(role); number++) role = `${base}-${number}`;
    members.set(role, { provider, rules });
  }
  return Object.fromEntries(members);
}

function readCount(invocation: Invocation, flag: string): number | undefined {
  const count = invocation.number(flag);
  if (count === undefined || Number.isSafeInteger(count)) return count;
  throw invalidRequest(`--${flag} takes a whole number.`);
}

export async function run(invocation: Invocation): Promise<number> {
  const members = readMembers(invocation);
  const effects = [
    ...new Set(
      invocation
        .texts('effect')
        .flatMap((each) => each.split(','))
        .map((each) => each.trim().toLowerCase()),
    ),
  ];
  const policy = {
    automaticTurnLimit: readCount(invocation, 'turns'),
    spawnLimit: readCount(invocation, 'spawns'),
    effects: effects.length > 0 ? (effects as IWorkEffect[]) : undefined,
  };
  const goal = await readText(invocation.positionals);
  return withClient(invocation, async (hq): Promise<number> => {
    const task = await hq.tasks.create({
      title: summarize(goal),
      members,
      policy,
      operatorRef: invocation.text('operator'),
    });
    // The first Ctrl-C stops the task, which this command began. The next one leaves.
    process.once('SIGINT', () => void task.stop().catch(ignore));
    await task.request('lead', goal, { id: goalId(task) });
    return followTask(hq, invocation, task);
  });
}

export function wait(invocation: Invocation): Promise<number> {
  return withTask(invocation, (task, hq) => followTask(hq, invocation, task));
}

async function findAsking(task: Task): Promise<IRequestSummary> {
  const [only, another] = (await task.read('requests-list', { state: 'needs-input' })).data;
  if (only && !another) return only;
  throw conflict(
    `${only ? 'Several requests need' : 'No request needs'} input. See "task show", and name one with --request.`,
  );
}

export async function input(invocation: Invocation): Promise<number> {
  const text = await readText(invocation.positionals.slice(1));
  const chosen = invocation.text('request');
  return withTask(invocation, async (task, hq): Promise<number> => {
    await task.getRequest((await (chosen ? findRequest(task, chosen) : findAsking(task))).id).input(text);
    return followTask(hq, invocation, task);
  });
}

export function resume(invocation: Invocation): Promise<number> {
  const more = readCount(invocation, 'turns');
  return withTask(invocation, async (task, hq): Promise<number> => {
    if (more !== undefined) {
      const { policy, revision } = await task.read('task-read', {});
      const automaticTurnLimit = policy.automaticTurnLimit + more;
      await task.change('task-policy-set', { policy: { ...policy, automaticTurnLimit }, expectedRevision: revision });
    }
    await task.resume();
    return followTask(hq, invocation, task);
  });
}

function changeState(invocation: Invocation, kind: 'task-pause' | 'task-stop'): Promise<undefined> {
  return withTask(invocation, async (task): Promise<undefined> => {
    const changed = await task.change(kind, {});
    return printResult(invocation, kind, changed, () => `Task ${shortId(task.id)} is ${changed.state}.`);
  });
}

export function pause(invocation: Invocation): Promise<undefined> {
  return changeState(invocation, 'task-pause');
}

export function stop(invocation: Invocation): Promise<undefined> {
  return changeState(invocation, 'task-stop');
}
