// Puts the features' shares of the inbox together.

import type { IInboxItem, IInboxWork } from '../../contracts/inbox/inbox.ts';
import { awaitsReply, byUrgency } from '../../contracts/inbox/item-state.ts';
import type { IApproval } from '../../contracts/threads/approvals.ts';
import type { ICore } from '../../core/index.ts';
import type { IInboxPart } from '../../core/store.ts';
import type { INBOX_STORE } from './store.ts';

export type IInboxServices = ICore<typeof INBOX_STORE.operations> & {
  readParts(): Promise<IInboxPart[]>;
  listPendingApprovals(): Promise<IApproval[]>;
};

export type IGathered = Required<Omit<IInboxPart, 'covers'>>;

const ASKED: Partial<Record<IApproval['kind'], string>> = {
  command: 'It asks to run a command',
  file: 'It asks to change files',
  question: 'It has a question',
  plan: 'It asks to go ahead with its plan',
  elicitation: 'An MCP server needs an answer',
};

function itemOf({ id, threadId, kind, createdAt, presentation }: IApproval, name: string): IInboxItem {
  const isForm = presentation?.elicitation?.mode === 'form';
  const answer = isForm ? 'NAME=VALUE...' : kind === 'question' ? 'ANSWER...' : null;
  const short = id.slice(0, 8);
  return {
    id,
    kind: answer ? 'question' : 'approval',
    subject: { type: 'thread', id: threadId, name },
    threadId,
    summary: ASKED[kind] ?? 'It asks for a permission',
    detail: presentation?.title ?? null,
    nextCommand: `jg-agent-hq ${answer ? `answer ${short} ${answer}` : `approve ${short}`}`,
    since: createdAt,
  };
}

/** `completedTurns` are the latest turns that completed. Their subjects need not have names yet. */
export async function gather(services: IInboxServices, completedTurns: readonly IInboxWork[]): Promise<IGathered> {
  const { store } = services;
  const [threads, approvals, parts] = await Promise.all([
    store.call('readThreadInbox', undefined),
    services.listPendingApprovals(),
    services.readParts(),
  ]);
  const covered = new Set(parts.flatMap(({ covers = [] }) => covers));
  const isOwn = ({ id, subject }: IInboxWork): boolean => !covered.has(id) && !covered.has(subject.id);
  const waiting = [
    ...threads.waiting.filter((item) => item.kind === 'paused' || isOwn(item)),
    ...parts.flatMap((part) => part.waiting),
  ];
  const turns = completedTurns.filter(isOwn);
  const [names, dismissedIds] = await Promise.all([
    store.call('nameThreads', [
      ...approvals.map(({ threadId }) => threadId),
      ...turns.map(({ subject }) => subject.id),
    ]),
    store.call(
      'findDismissed',
      waiting.map(({ id }) => id),
    ),
  ]);
  const dismissed = new Set(dismissedIds);
  return {
    waiting: [
      ...approvals.map((approval) => itemOf(approval, names[approval.threadId] ?? '')),
      ...waiting.filter((item) => awaitsReply(item) || !dismissed.has(item.id)),
    ].sort(byUrgency),
    working: [...(threads.working ?? []).filter(isOwn), ...parts.flatMap(({ working = [] }) => working)],
    ended: [
      ...turns.map((turn) => ({ ...turn, subject: { ...turn.subject, name: names[turn.subject.id] ?? '' } })),
      ...parts.flatMap(({ ended = [] }) => ended),
    ],
  };
}
