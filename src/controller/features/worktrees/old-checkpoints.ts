// Moves the checkpoints that an earlier version stored in the person's repository, as
// `refs/jg-agent-hq/THREAD/NUMBER-ACTION/MARK`, out of it, since `git push --mirror` would publish them. Refs are
// deleted last, so the move can be repeated after a crash.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../../shared/node/hash.ts';
import { findCheckout } from './checkout.ts';
import type { ICheckpoint } from './checkpoints.ts';
import type { Git } from './git.ts';
import { copyObjects, openStore } from './object-store.ts';
import { toLines } from './paths.ts';
import type { IPlaceRecord } from './records.ts';
import type { Repositories } from './repositories.ts';

interface IOldRef {
  name: string;
  object: string;
  threadId: string;
  number: number;
  actionId: string;
  mark: string;
}

async function listOldRefs(git: Git): Promise<IOldRef[]> {
  const text = await git.text(['for-each-ref', '--format=%(objectname) %(refname)', 'refs/jg-agent-hq/']);
  return [...text.matchAll(/^(\w+) (refs\/jg-agent-hq\/([\w-]+)\/(\d+)-([\w-]+)\/(\w+))$/gm)].map(
    ([, object = '', name = '', threadId = '', number, actionId = '', mark = '']) => ({
      name,
      object,
      threadId,
      number: Number(number),
      actionId,
      mark,
    }),
  );
}

async function copyRefs(source: Git, store: Git, refs: IOldRef[]): Promise<void> {
  await copyObjects(
    source,
    store.directory,
    refs.map(({ object }) => object),
    '--revs',
    '--missing=allow-promisor',
  );
}

async function deleteRefs(source: Git, refs: IOldRef[]): Promise<void> {
  await source.run(['update-ref', '--stdin'], toLines(refs.map(({ name }) => `delete ${name}`)));
}

async function importRefs(
  repositories: Repositories,
  source: Git,
  objectFormat: string,
  refs: IOldRef[],
  places: IPlaceRecord[],
): Promise<void> {
  const { checkpoints, services } = repositories;
  await copyRefs(source, checkpoints.open(source, objectFormat), refs);
  for (const { threadId, workspaceRoot, worktree } of places) {
    const own = refs.filter((ref) => ref.threadId === threadId);
    if (own.length === 0) continue;
    const isWhole = worktree || !existsSync(workspaceRoot);
    const pathspecs = isWhole
      ? ['.']
      : (await findCheckout(repositories.git(workspaceRoot), services.stateRoot)).pathspecs;
    const imported = new Set(checkpoints.records.list(threadId).map(({ actionId }) => actionId));
    for (const { number, actionId, object: tree } of own.filter(
      (ref) => ref.mark === 'before' && !imported.has(ref.actionId),
    )) {
      const marks = new Map(own.filter((ref) => ref.actionId === actionId).map(({ mark, object }) => [mark, object]));
      const list = marks.get('unrecorded');
      const after = marks.get('after');
      const undoes = marks.get('undoes');
      const unrecorded = list ? await source.fields(['cat-file', 'blob', list]) : [];
      const checkpoint: ICheckpoint = {
        number,
        actionId,
        objectFormat,
        pathspecs,
        head: worktree?.baseCommit ?? null,
        before: { tree, unrecorded, largeFiles: {} },
        ...(after && { after: { tree: after, largeFiles: {} } }),
        ...(undoes && {
          undoes:
            own.findLast((ref) => ref.mark === 'after' && ref.object === undoes && ref.number < number)?.actionId ??
            actionId,
        }),
        isUndone: marks.has('undone'),
      };
      checkpoints.records.save(threadId, checkpoint);
    }
  }
}

/**
 * Takes every old checkpoint out of the repository at `directory`. Those of the threads in `places` move into this
 * state root. The others belong to another state root, or a deleted one, and are kept for it in a repository under
 * `dataHome`.
 */
export async function moveOldCheckpoints(
  repositories: Repositories,
  directory: string,
  places: IPlaceRecord[],
  dataHome: string,
): Promise<void> {
  const repository = repositories.git(directory);
  const [objectFormat = '', common = ''] = await repository.lines([
    'rev-parse',
    '--show-object-format',
    '--path-format=absolute',
    '--git-common-dir',
  ]);
  const waitingPath = join(dataHome, 'old-checkpoints', `${sha256(common).slice(0, 12)}.git`);
  const openWaiting = (): Git => openStore(repository, waitingPath, objectFormat);
  const threadIds = new Set(places.map(({ threadId }) => threadId));
  for (const source of existsSync(waitingPath) ? [openWaiting(), repository] : [repository]) {
    const refs = await listOldRefs(source);
    const own = refs.filter(({ threadId }) => threadIds.has(threadId));
    const foreign = source === repository ? refs.filter(({ threadId }) => !threadIds.has(threadId)) : [];
    if (own.length > 0)
      await repositories.checkpoints.write(() => importRefs(repositories, source, objectFormat, own, places));
    if (foreign.length > 0) {
      await copyRefs(source, openWaiting(), foreign);
      await openWaiting().run(
        ['update-ref', '--stdin'],
        toLines(foreign.map(({ name, object }) => `update ${name} ${object}`)),
      );
    }
    if (own.length + foreign.length > 0) await deleteRefs(source, [...own, ...foreign]);
  }
}
