import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { HqError, hasErrorCode } from '../../shared/base/errors.ts';
import { isInside, isInsideAny, realPathOf } from '../../shared/node/files.ts';
import type { IHqRequest, IHqResponse, IRequester } from '../contracts/commands.ts';
import type { IManagedThread } from '../contracts/threads/threads.ts';
import type { ILocation } from './location.ts';
import { findFormerHome } from './moved-project.ts';

function wrongPlace(message: string, reason: string): HqError {
  return new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { reason });
}

/** Throws if the project has moved and its threads have not been attached to the new path. */
function checkNotRenamed(location: ILocation): void {
  const former = findFormerHome(location);
  if (former)
    throw wrongPlace(
      `This project was ${former.from}, and its threads and worktrees still belong to that path. Run "jg-agent-hq project-attach" here to bring them along.`,
      'project-moved',
    );
}

/** Throws if a caller inside a worktree creates a thread, which would unexpectedly work in the project's checkout. */
function checkNotInWorktree({ worktree, project, isWorkspaceChosen }: ILocation, workspaceRoot: string): void {
  if (!worktree || isWorkspaceChosen || workspaceRoot !== project) return;
  throw wrongPlace(
    `This is the worktree of ${worktree.name ? `thread ${worktree.name}` : 'a thread'}, and a new thread would work in ${project}. To work here, use --thread ${worktree.name ?? 'with its name'}. To work there, change to it or name it with --workspace-root.`,
    'in-worktree',
  );
}

/**
 * Wraps a requester so that it refuses three mistakes: naming a thread of another project that shares the controller,
 * creating a thread from inside a worktree, and working in a moved project without its earlier threads.
 */
export function guardProject(requester: IRequester, location: ILocation): IRequester {
  const checkSameProject = async ({ id, name, workspaceRoot }: IManagedThread): Promise<void> => {
    const here = location.isWorkspaceChosen ? location.workspaceRoot() : location.project;
    const isRelated = (path: string | undefined): boolean =>
      path !== undefined && (isInside(path, workspaceRoot) || isInside(workspaceRoot, path));
    if (here === undefined || isRelated(here)) return;
    if (isRelated(location.project) && isInside(location.project ?? '', here)) return;
    // A thread's name is refused only if the caller is in another of this controller's projects, where it could be
    // meant for a thread of that project.
    const { allowedRoots } = (await requester({ kind: 'status' })).result;
    const real = await realPathOf(here);
    const isServedProject =
      isInsideAny(allowedRoots, real) && (allowedRoots.includes(real) || existsSync(join(real, '.git')));
    if (isRelated(real) || !isServedProject) return;
    throw wrongPlace(
      `Thread ${name} belongs to ${workspaceRoot}, and this is ${real}. Choose another name or, to reach that thread, use its ID ${id} or --workspace-root.`,
      'other-project',
    );
  };

  const send = async (request: IHqRequest, signal?: AbortSignal): Promise<IHqResponse> => {
    const created =
      request.kind === 'action' && request.action?.command?.kind === 'thread-create'
        ? request.action.command
        : undefined;
    if (created) checkNotInWorktree(location, created.workspaceRoot);
    if (created || request.kind === 'worktrees' || request.kind === 'managed-threads') checkNotRenamed(location);
    if (request.kind === 'approvals') {
      const answer = await requester(request, signal);
      if (answer.result.data.length === 0) checkNotRenamed(location);
      return answer;
    }
    if (request.kind !== 'managed-thread-name') return requester(request, signal);
    const response = await requester(request, signal).catch((error: unknown): never => {
      if (hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND', 'JG_AGENT_HQ_ACCESS_DENIED')) checkNotRenamed(location);
      throw error;
    });
    // A controller that was running during the move still reports the old path.
    if (!existsSync(response.result.workspaceRoot)) checkNotRenamed(location);
    await checkSameProject(response.result);
    return response;
  };
  return send as IRequester;
}
