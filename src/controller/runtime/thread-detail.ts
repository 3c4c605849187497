import type { IBrowserThreadDetail } from '../contracts/browser-actions/browser.ts';
import type { IHandlers, IHqRequest } from '../contracts/commands.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { Inbox } from '../features/inbox/index.ts';

type IParts = Pick<IHandlers, 'managed-thread' | 'thread-plan' | 'approvals' | 'live-items' | 'actions'>;

export async function readThreadDetail(
  parts: IParts,
  inbox: Pick<Inbox, 'findDismissed'>,
  { threadId, afterRevision }: IHqRequest<'thread-detail'>,
): Promise<IBrowserThreadDetail> {
  const limit = LIMITS.pageSize;
  const [thread, plan, approvals, liveItems, actions] = await Promise.all([
    parts['managed-thread']({ kind: 'managed-thread', threadId }),
    parts['thread-plan']({ kind: 'thread-plan', threadId }),
    parts.approvals({ kind: 'approvals', threadId, state: 'pending', limit }),
    parts['live-items']({ kind: 'live-items', threadId, afterRevision }),
    parts.actions({ kind: 'actions', threadId, limit }),
  ]);
  const dismissedActionIds = await inbox.findDismissed(actions.data.map(({ id }) => id));
  return { thread, plan, approvals: approvals.data.reverse(), liveItems, actions: actions.data, dismissedActionIds };
}
