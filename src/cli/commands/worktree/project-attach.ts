// `project-attach`: moves a project's threads and state root to the project's new path.

import { existsSync, renameSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { createLink, defaultStateRoot, type ILocation, stopController } from '../../../controller/client/index.ts';
import { findFormerHome } from '../../../controller/client/moved-project.ts';
import type { IPage } from '../../../controller/contracts/primitives.ts';
import type { IManagedThread } from '../../../controller/contracts/threads/threads.ts';
import { counted } from '../../../controller/contracts/worktrees/files-changes.ts';
import { requirePerson, statePaths } from '../../../controller/entries/host.ts';
import { ignore } from '../../../shared/base/async.ts';
import { conflict, hasErrorCode, invalidRequest } from '../../../shared/base/errors.ts';
import { isInsideAny, realPathOf } from '../../../shared/node/files.ts';
import { type IInvocation, printResult } from '../../framework/index.ts';
import { withClient } from '../common/index.ts';

function unlessStopped(error: unknown): null {
  if (hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'JG_AGENT_HQ_TRANSPORT_FAILED')) return null;
  throw error;
}

/**
 * Stops the running controller unless it allows `path`, since its allowed roots are fixed while it runs. A null path
 * always stops it. It throws if a thread is at work.
 */
async function stopUnlessAllowing(location: ILocation, path: string | null): Promise<void> {
  const request = createLink(location, { autoStart: false, onWarning: ignore });
  const status = await request({ kind: 'status' }).catch(unlessStopped);
  if (!status || (path !== null && isInsideAny(status.result.allowedRoots, path))) return;
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page: IPage<IManagedThread> = (await request({ kind: 'managed-threads', cursor })).result;
    const busy = page.data.find(
      ({ state, hasBackgroundWork }) => state === 'running' || state === 'waiting' || hasBackgroundWork,
    );
    if (busy)
      throw conflict(
        `Thread ${busy.name} is at work. Wait for it, or run "jg-agent-hq stop --state-root ${location.stateRoot}".`,
      );
    cursor = page.nextCursor;
  }
  await stopController(location.stateRoot);
}

/** Renames the project's old state root to the name that its new path gives it. */
async function takeStateRoot(location: ILocation, old: string, from: string): Promise<void> {
  const { stateRoot } = location;
  if (existsSync(statePaths(stateRoot).database)) {
    const { result } = await createLink(location, {})({ kind: 'managed-threads', limit: 1 });
    if (result.data.length > 0)
      throw conflict(
        `This project has threads of its own in ${stateRoot}. Keep those of ${from} apart: jg-agent-hq project-attach ${from} --state-root ${old}`,
      );
    await stopController(stateRoot);
  }
  await stopUnlessAllowing({ ...location, stateRoot: old }, null);
  // The new state root has no thread, but may have a log or a task, so it is set aside and not deleted.
  if (existsSync(stateRoot)) renameSync(stateRoot, `${stateRoot}-replaced-${Date.now()}`);
  renameSync(old, stateRoot);
}

export async function attach(invocation: IInvocation<{ oldPath: string | undefined }>): Promise<undefined> {
  const location = invocation.location();
  await requirePerson('move the project', location.stateRoot, false);
  const to = location.allowedRoot();
  const given = invocation.values.oldPath;
  const former = given === undefined ? findFormerHome(location) : undefined;
  // The old path may have been left as a link to the new one.
  const from =
    given === undefined ? former?.from : join(await realPathOf(dirname(resolve(given))), basename(resolve(given)));
  if (from === undefined)
    throw invalidRequest(`${to} is not known to have had another path. Give the old one as OLD_PATH.`);
  if (!former && existsSync(from) && findFormerHome(location)?.from !== from)
    throw conflict(`${from} still exists, so its threads stay with it.`);
  const old = former?.stateRoot ?? defaultStateRoot(from, location.env);
  if (!location.isStateRootChosen && old !== location.stateRoot && existsSync(old))
    await takeStateRoot(location, old, from);
  else await stopUnlessAllowing(location, to);
  const { result } = await withClient(invocation, (hq) => hq.request({ kind: 'workspace-move', from, to }));
  return printResult(
    invocation,
    'project-attach',
    result,
    () => `Moved ${counted(result.threadIds.length, 'thread')} from ${from} to ${to}.`,
  );
}
