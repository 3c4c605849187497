import { colors } from 'consola/utils';
import type { Task } from '../../../controller/client/index.ts';
import type {
  IMemberSummary,
  IRequestSummary,
  ITask,
  ITaskStatus,
} from '../../../controller/contracts/tasks/records.ts';
import type { IRequestState } from '../../../controller/contracts/tasks/values.ts';
import { oneLine } from '../../framework/index.ts';
import { shortId } from '../../terminal/index.ts';

const MAX_REQUESTS = 512;
/** The deepest indentation, in characters, so that a long chain of delegation still fits the screen. */
const MAX_INDENT = 36;
const TEXT_WIDTH = 100;

const MARKS: Partial<Record<IRequestState, string>> = {
  running: colors.cyan('●'),
  completed: colors.green('✓'),
  failed: colors.red('✗'),
  canceled: colors.dim('✗'),
  'needs-input': colors.yellow('?'),
  uncertain: colors.yellow('!'),
};

export interface ITaskTree extends Omit<ITaskStatus, 'task'> {
  task: ITask;
  members: IMemberSummary[];
  /** The latest `MAX_REQUESTS` task requests, oldest first. */
  requests: IRequestSummary[];
  isTruncated: boolean;
}

export async function readTree(task: Task): Promise<ITaskTree> {
  const status = await task.status();
  const requests: IRequestSummary[] = [];
  for await (const request of task.requests()) if (requests.push(request) > MAX_REQUESTS) break;
  const [record, members] = await Promise.all([task.read('task-read', {}), task.members()]);
  const isTruncated = requests.length > MAX_REQUESTS;
  return { ...status, task: record, members, requests: requests.slice(0, MAX_REQUESTS).reverse(), isTruncated };
}

export function agentLabel({ members }: ITaskTree, agentId: string | null): string {
  const member = members.find((each) => each.agentId === agentId);
  return member ? `${oneLine(member.role, 24)} (${member.name})` : 'anyone';
}

function describe(tree: ITaskTree, request: IRequestSummary): string {
  const { id, state, assigneeAgentId, dispatchBlockedReason, failureReason, requiredAuthority, summary } = request;
  const detail = [state, dispatchBlockedReason ?? failureReason ?? requiredAuthority].filter(Boolean).join(': ');
  const parts = [
    colors.dim(shortId(id)),
    colors.bold(agentLabel(tree, assigneeAgentId)),
    detail,
    oneLine(summary, TEXT_WIDTH),
  ];
  return `${MARKS[state] ?? '○'} ${parts.join('  ')}`;
}

/** A heading, and then a line for each task request, under the one that delegated it. */
export function drawTree(tree: ITaskTree): string[] {
  const { task, requests, isTruncated } = tree;
  const ids = new Set(requests.map(({ id }) => id));
  const under = (parentId: string | null, indent: string): string[] =>
    requests
      .filter(({ parentRequestId: id }) => (id !== null && ids.has(id) ? id : null) === parentId)
      .flatMap((request, index, siblings): string[] => {
        const [branch, below] =
          parentId === null ? ['', ''] : index === siblings.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
        return [indent + branch + describe(tree, request), ...under(request.id, (indent + below).slice(0, MAX_INDENT))];
      });
  const facts = `${task.state}, ${task.automaticTurnCount} of ${task.policy.automaticTurnLimit} turns`;
  return [
    `${colors.bold(`Task ${shortId(task.id)}`)}  ${oneLine(task.title, TEXT_WIDTH)}  ${colors.dim(facts)}`,
    ...(isTruncated ? [colors.dim(`Only the latest ${MAX_REQUESTS} requests are shown.`)] : []),
    ...under(null, ''),
  ];
}
