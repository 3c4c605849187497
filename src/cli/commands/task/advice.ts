import type { Task } from '../../../controller/client/index.ts';
import type { IRequestSummary } from '../../../controller/contracts/tasks/records.ts';
import { isRequestFinished } from '../../../controller/contracts/tasks/request-state.ts';
import { shortId } from '../../terminal/index.ts';
import { agentLabel, type ITaskTree } from './tree.ts';

const MAX_ADVICE = 8;

async function adviseOn(task: Task, tree: ITaskTree, request: IRequestSummary): Promise<string | null> {
  const { id: requestId, state, dispatchBlockedReason: reason, lastReplyId, assigneeAgentId } = request;
  const who = agentLabel(tree, assigneeAgentId);
  const command = (verb: string, more: string = ''): string =>
    `\n  jg-agent-hq task ${verb} ${shortId(task.id)}${more}`;
  const cancel = command('cancel', ` ${shortId(requestId)}`);
  const resume = command('resume', tree.members.some((member) => member.state === 'paused') ? ' --all' : '');
  const recover = `\nIf that changes nothing, this says why its thread will not open:\n  jg-agent-hq recover ${assigneeAgentId}`;
  if (state === 'needs-input') {
    const { body } = await task.read('message-read', { messageId: lastReplyId ?? '' });
    return `${who} asks:\n${body}${command('input', ` --request ${shortId(requestId)} ANSWER`)}`;
  }
  if (state === 'uncertain')
    return `It is not known how the turn of ${who} ended. A resume looks in its history, and never sends it again.${resume}${recover}`;
  if (state === 'paused' || state === 'interrupted') return `The work of ${who} is ${state}.${resume}`;
  if (state === 'open') return `No agent has claimed request ${shortId(requestId)}.${cancel}`;
  if (reason === 'awaiting-dispatch')
    return `${who} waits for you to allow its next turn.${command('dispatch', ` ${shortId(requestId)}`)}`;
  if (reason === 'turn-limit') return `The task has used all its turns.${command('resume', ' --turns 10')}`;
  if (reason === 'member-paused') return `${who} is paused.${command('resume', ' --all')}`;
  if (reason === 'task-paused') return `The task is paused.${resume}`;
  if (reason === null || reason === 'agent-busy' || reason === 'concurrency-limit') return null;
  const { dispatchBlockedDetail } = await task.read('request-read', { requestId });
  if (reason === 'agent-closed' || reason === 'agent-uncertain')
    return `${who} is not open. ${dispatchBlockedDetail ?? ''}`.trim() + resume + recover;
  const problem = `Request ${shortId(requestId)} is blocked (${reason}). ${dispatchBlockedDetail ?? ''}`.trim();
  return problem + command('dispatch', ` ${shortId(requestId)}`) + cancel;
}

/**
 * Says what blocks a task, and which commands unblock it. Some of the text comes from agents, so print it through
 * `plain`.
 */
export async function adviseOnTask(task: Task, tree: ITaskTree): Promise<string> {
  const stuck = tree.requests.filter((request) => !isRequestFinished(request) && request.state !== 'waiting-children');
  const advice = await Promise.all(stuck.slice(0, MAX_ADVICE).map((request) => adviseOn(task, tree, request)));
  return [...new Set(advice)].filter(Boolean).join('\n');
}
