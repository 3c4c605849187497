import type { HqClient, ILocation, Thread } from '../../../controller/client/index.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { isInside, realPathOf } from '../../../shared/node/files.ts';

/**
 * The thread that `run --continue` means. Inside a thread's worktree, that is the worktree's thread. Elsewhere it is the
 * workspace's thread that was last sent an input, among those that can take another and, if given, are on `provider`.
 */
export async function findLatestThread(
  hq: HqClient,
  location: ILocation,
  provider: string | undefined,
): Promise<Thread> {
  if (location.worktree?.name && !location.isWorkspaceChosen) return hq.threads.get(location.worktree.name);
  const workspace = await realPathOf(location.workspaceRoot());
  const candidates = (await hq.threads.list())
    .filter(({ workspaceRoot }) => isInside(workspace, workspaceRoot))
    .filter(({ state, isArchived, worktree }) => state !== 'failed' && !isArchived && !worktree?.isRemoved)
    .filter((thread) => (provider ?? thread.provider) === thread.provider)
    .sort((a, b) => b.updatedAt - a.updatedAt);
  let latest: { thread: Thread; sentAt: number } | undefined;
  for (const { id, updatedAt, queuedCount } of candidates) {
    // Skip a thread that cannot have a later input than the best so far: with an empty queue, its `updatedAt` is no
    // earlier than its last input.
    if (latest && updatedAt < latest.sentAt && queuedCount === 0) continue;
    const thread = await hq.threads.get(id);
    const sentAt = (await thread.lastInput())?.createdAt;
    if (sentAt !== undefined && sentAt > (latest?.sentAt ?? 0)) latest = { thread, sentAt };
  }
  if (latest) return latest.thread;
  const subject = provider ? `${provider} thread` : 'thread';
  throw new HqError(
    'JG_AGENT_HQ_NOT_FOUND',
    `${workspace} has no ${subject} to continue. Start one by leaving out --continue.`,
  );
}
