import type { HqClient } from '../../../controller/client/sdk/client.ts';
import { summarize, type Task } from '../../../controller/client/sdk/task.ts';
import type { ITaskMember } from '../../../controller/client/sdk/tasks.ts';
import { COLLABORATION_LIMITS } from '../../../controller/contracts/limits.ts';
import type { IRequestSummary } from '../../../controller/contracts/tasks/records.ts';
import type { IWorkEffect } from '../../../controller/contracts/tasks/values.ts';
import { ignore } from '../../../shared/base/async.ts';
import { conflict, invalidRequest } from '../../../shared/base/errors.ts';
import { derivedUuid } from '../../../shared/node/hash.ts';
import type { Invocation } from '../../framework/command.ts';
import { printResult } from '../../framework/output.ts';
import { readPrompt } from '../../framework/prompt-text.ts';
import { whenCutOff } from '../../framework/time-limit.ts';
import { withClient } from '../common/client.ts';
import { readRules } from '../common/settings.ts';
import { followTask, goalId, mainRequestId } from './follow.ts';
import { findRequest, shortId, withTask } from './lookup.ts';

const RETRY_NOTE =
  'An earlier attempt failed, perhaps with part of the work done. targetReferences has the reports that it was sent.';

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

function follow(hq: HqClient, invocation: Invocation, task: Task): Promise<number> {
  whenCutOff(() => `The time ran out. The task goes on. Follow it with: jg-agent-hq task wait ${shortId(task.id)}`);
  return followTask(hq, invocation, task);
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
  whenCutOff(() => 'The time ran out while the task was being started. "jg-agent-hq task list" shows whether it was.');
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
    return follow(hq, invocation, task);
  });
}

export function wait(invocation: Invocation): Promise<number> {
  return withTask(invocation, (task, hq) => follow(hq, invocation, task));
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
    return follow(hq, invocation, task);
  });
}

export function resume(invocation: Invocation): Promise<number> {
  const more = readCount(invocation, 'turns');
  return withTask(invocation, async (task, hq): Promise<number> => {
    const isAll = invocation.has('all');
    if (more !== undefined || isAll) {
      const { policy, revision } = await task.read('task-read', {});
      const change = {
        automaticTurnLimit: policy.automaticTurnLimit + (more ?? 0),
        ...(isAll && { automaticDispatch: true }),
      };
      await task.change('task-policy-set', { policy: { ...policy, ...change }, expectedRevision: revision });
    }
    for (const { agentId, state } of isAll ? await task.members() : [])
      if (state === 'paused') await task.change('member-resume', { agentId });
    await task.resume();
    return follow(hq, invocation, task);
  });
}

/** A failed request stays failed. This makes a new one, which points at the reports of the old one's children. */
export function retry(invocation: Invocation): Promise<number> {
  return withTask(invocation, async (task, hq): Promise<number> => {
    const old = await task.getRequest(await mainRequestId(task)).read();
    if (old.state !== 'failed')
      throw conflict(`Request ${shortId(old.id)} is ${old.state}, and only a failed one is retried.`);
    const { body, references } = await task.read('message-read', { messageId: old.id });
    const children = await task.read('requests-list', { parentRequestId: old.id, state: 'completed' });
    const reports = await Promise.all(
      children.data.flatMap(({ lastReportId: reportId }) =>
        reportId ? task.read('report-read', { reportId, maxBytes: 4 }) : [],
      ),
    );
    const found = reports.map(({ report: { id, sha256 } }) => ({ kind: 'report', reportId: id, sha256 }) as const);
    const { summary, streamId, effects, scopes, plan, skill, grantId, grantRevision } = old;
    await task.request(old.assigneeAgentId ?? '', body, {
      ...{
        id: derivedUuid(old.id, 'retry'),
        summary,
        streamId,
        references,
        effects,
        scopes,
        plan,
        skill,
        grantId,
        grantRevision,
      },
      arguments: old.arguments || RETRY_NOTE,
      targetReferences: [...old.targetReferences, ...found].slice(0, COLLABORATION_LIMITS.references),
    });
    return follow(hq, invocation, task);
  });
}

function changeRequest(invocation: Invocation, verb: 'dispatch' | 'cancel'): Promise<number> {
  return withTask(invocation, async (task, hq): Promise<number> => {
    await task.getRequest((await findRequest(task, invocation.argument(1))).id)[verb]();
    return follow(hq, invocation, task);
  });
}

export function dispatch(invocation: Invocation): Promise<number> {
  return changeRequest(invocation, 'dispatch');
}

export function cancel(invocation: Invocation): Promise<number> {
  return changeRequest(invocation, 'cancel');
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
