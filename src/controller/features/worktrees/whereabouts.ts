import { existsSync, lstatSync, renameSync, symlinkSync } from 'node:fs';
import { cp, mkdir, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { conflict, HqError } from '../../../shared/base/errors.ts';
import { isInside, isInsideAny, realPathOf, systemCode, writePrivateFile } from '../../../shared/node/files.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import { IdSchema, ProviderIdSchema, ThreadNameSchema } from '../../contracts/primitives.ts';
import { type IWorktree, WorktreeSchema } from '../../contracts/worktrees/worktrees.ts';
import { authorizeWorkspace } from '../../core/index.ts';
import { folderIdentity, readProjects, rememberProjects } from '../../system/project-identity.ts';
import { statePaths } from '../../system/state-root.ts';
import { dataHome, type IWorktreeNote, listNotes, notePathOf, readNote } from '../../system/worktree-notes.ts';
import { worktreeCheckout } from './checkout.ts';
import { checkNotMoved, ensureFolderFor, linkWorktree, transitPathOf } from './lifecycle.ts';
import { moveOldCheckpoints } from './old-checkpoints.ts';
import type { IPlaceRecord } from './records.ts';
import type { Repositories } from './repositories.ts';

/** Moves a folder. Across disks it is copied, and appears at its destination only when complete. */
async function moveFolder(from: string, to: string): Promise<void> {
  try {
    renameSync(from, to);
  } catch (error) {
    if (systemCode(error) !== 'EXDEV') throw error;
    const copy = transitPathOf(to);
    await rm(copy, { recursive: true, force: true });
    await mkdir(dirname(copy), { recursive: true, mode: 0o700 });
    await cp(from, copy, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
    renameSync(copy, to);
    renameSync(from, `${from}.moved`);
    await rm(`${from}.moved`, { recursive: true });
  }
}

/**
 * Keeps each thread linked to its worktree and checkpoints when a state root is deleted or a project is renamed, and
 * moves those that an earlier version stored elsewhere.
 */
export class Whereabouts {
  readonly #repositories: Repositories;
  /** The canonical `dataHome`, once started. */
  #home = '';
  /** The migrations of old checkpoints, by directory. */
  readonly #checkpointMoves = new Map<string, Promise<void>>();

  constructor(repositories: Repositories) {
    this.#repositories = repositories;
  }

  /** The folder that holds a workspace's worktrees. */
  folderFor(workspaceRoot: string): string {
    const label = basename(workspaceRoot)
      .replace(/[^\w-]+/g, '-')
      .slice(0, 24);
    return join(this.#home, 'worktrees', `${label}-${sha256(workspaceRoot).slice(0, 8)}`.replace(/^-+/, ''));
  }

  async start(): Promise<void> {
    const { store, bus, registry, log } = this.#repositories.services;
    this.#home = await realPathOf(dataHome(registry.environments.own));
    for (const place of await store.call('listPlaces', undefined))
      await this.#leaveStateRoot(place).catch((error: unknown) =>
        log(`The worktree of thread ${place.threadId} could not be moved`, error),
      );
    const lost = listNotes(join(this.#home, 'worktrees')).filter((note) => this.#isLost(note));
    if (lost.length > 0) await bus.committed(store.call('adoptWorktrees', lost));
    await this.#announce();
  }

  /** Starts to move the old checkpoints of every thread. It resolves when they are moved, and never rejects. */
  async moveAllOldCheckpoints(): Promise<void> {
    const { services, checkpoints } = this.#repositories;
    for (const place of await services.store.call('listPlaces', undefined))
      if (place.hasCheckpoints && checkpoints.records.nextNumber(place.checkpointsId) === 1)
        await this.moveOldCheckpoints(place);
  }

  /** Migrates a repository's old checkpoints, once for each controller run unless it fails. It never rejects. */
  moveOldCheckpoints({ workspaceRoot, worktree }: Pick<IPlaceRecord, 'workspaceRoot' | 'worktree'>): Promise<void> {
    const { store, log } = this.#repositories.services;
    const directory = worktree?.repositoryRoot ?? workspaceRoot;
    if (!existsSync(directory)) return Promise.resolve();
    const moving =
      this.#checkpointMoves.get(directory) ??
      Promise.all([store.call('listPlaces', undefined), ...this.#checkpointMoves.values()])
        .then(([places]) => moveOldCheckpoints(this.#repositories, directory, places, this.#home))
        .catch((error: unknown): void => {
          this.#checkpointMoves.delete(directory);
          log(`The old checkpoints in ${directory} could not be moved`, error);
        });
    this.#checkpointMoves.set(directory, moving);
    return moving;
  }

  /** Writes a note beside the thread's worktree, from which the thread can be recreated if the state root is lost. */
  remember({ threadId, name, provider, workspaceRoot, hasCheckpoints, worktree }: IPlaceRecord): void {
    if (!worktree || worktree.isRemoved || !isInside(this.#home, worktree.path)) return;
    const { stateRoot } = this.#repositories.services;
    const note: IWorktreeNote = { stateRoot, threadId, name, provider, workspaceRoot, hasCheckpoints, worktree };
    ensureFolderFor(worktree.path);
    writePrivateFile(notePathOf(worktree.path), JSON.stringify(note));
  }

  /**
   * Records the allowed roots that contain these workspaces, so that each project is recognized after it is renamed or
   * moved.
   */
  rememberProjects(workspaces: readonly string[]): void {
    const { stateRoot, allowedRoots } = this.#repositories.services;
    rememberProjects(
      stateRoot,
      allowedRoots.filter((root) => workspaces.some((workspace) => isInside(root, workspace))),
    );
  }

  async attach(givenFrom: string, givenTo: string): Promise<{ threadIds: string[] }> {
    const { store, stateRoot, allowedRoots } = this.#repositories.services;
    // The old path may have been left as a link to the new one.
    const from = join(await realPathOf(dirname(givenFrom)), basename(givenFrom));
    const to = await authorizeWorkspace(allowedRoots, givenTo);
    if (from === to || (existsSync(from) && readProjects(stateRoot)[from] !== folderIdentity(to)))
      throw conflict(`${from} still exists, so its threads stay with it.`);
    const threadIds = await store.call('moveProject', { from, to });
    if (threadIds.length === 0)
      throw new HqError('JG_AGENT_HQ_NOT_FOUND', `No thread of this state root was in ${from}.`);
    rememberProjects(stateRoot, [], from);
    for (const threadId of threadIds) {
      const place = await store.call('readPlace', threadId);
      // A worktree that an earlier version made is inside the state root, which was renamed with the project. Move it
      // out first.
      await this.#leaveStateRoot(place);
      const { worktree } = await store.call('readPlace', threadId);
      if (worktree && !worktree.isRemoved) await this.#link(worktree);
    }
    await this.#announce();
    await this.moveAllOldCheckpoints();
    return { threadIds };
  }

  async #announce(): Promise<void> {
    const { store, folders, stateRoot, allowedRoots } = this.#repositories.services;
    this.rememberProjects(await store.call('listWorkspaces', undefined));
    for (const place of await store.call('listPlaces', undefined)) {
      const { workspaceRoot, worktree, formerFolders } = place;
      for (const folder of [...(worktree ? [dirname(worktree.path)] : []), ...formerFolders])
        if (!isInsideAny(allowedRoots, folder) || isInside(this.#home, folder) || isInside(stateRoot, folder))
          folders.add(folder, workspaceRoot);
      const note = worktree && existsSync(worktree.path) ? readNote(worktree.path) : undefined;
      // The note beside a worktree names its state root. Do not overwrite one that names another existing state root: a
      // restored snapshot lists the worktrees of its original, which may still be in use.
      if (note === null || (note && this.#mayClaim(note))) this.remember(place);
    }
  }

  #mayClaim({ stateRoot }: IWorktreeNote): boolean {
    return stateRoot === this.#repositories.services.stateRoot || !existsSync(statePaths(stateRoot).database);
  }

  /**
   * Whether the note beside a worktree may describe one whose state root was lost. The store skips the worktrees that
   * this ledger has.
   */
  #isLost(note: IWorktreeNote): boolean {
    const { allowedRoots } = this.#repositories.services;
    const { threadId, name, provider, workspaceRoot, worktree } = note;
    const checks = [
      IdSchema.safeParse(threadId),
      ThreadNameSchema.safeParse(name),
      ProviderIdSchema.safeParse(provider),
      WorktreeSchema.safeParse(worktree),
    ];
    return (
      checks.every(({ success }) => success) &&
      [workspaceRoot, worktree.repositoryRoot].every((path) => isInsideAny(allowedRoots, resolve(path))) &&
      isInside(worktree.path, resolve(worktree.workingDirectory)) &&
      existsSync(worktree.path) &&
      this.#mayClaim(note)
    );
  }

  async #link(worktree: IWorktree): Promise<void> {
    const { gitDirectory } = await worktreeCheckout(this.#repositories.of(worktree), worktree);
    if (existsSync(gitDirectory)) linkWorktree(worktree.path, gitDirectory);
  }

  /** Moves a worktree that an earlier version made in the state root. The ledger changes last, so a crash only repeats it. */
  async #leaveStateRoot({ threadId, workspaceRoot, worktree }: IPlaceRecord): Promise<void> {
    const { store, stateRoot } = this.#repositories.services;
    if (!worktree || worktree.isRemoved || isInside(this.#home, worktree.path)) return;
    const path = join(this.folderFor(workspaceRoot), basename(worktree.path));
    // The worktree is already at its new path if this state root was restored from a snapshot, and the original has
    // moved the worktree since.
    if (readNote(path)?.threadId === threadId) return store.call('moveWorktree', { threadId, path });
    const old = join(statePaths(stateRoot).worktrees, basename(dirname(worktree.path)), basename(worktree.path));
    const stats = lstatSync(old, { throwIfNoEntry: false });
    // If the repository is missing, Git's record of the worktree cannot be updated, so the move waits for `attach`.
    if ((old !== worktree.path && !stats) || !existsSync(worktree.repositoryRoot)) return;
    if (!stats && !existsSync(path))
      checkNotMoved(worktree, (await worktreeCheckout(this.#repositories.of(worktree), worktree)).gitDirectory);
    ensureFolderFor(path);
    if (stats?.isDirectory()) await moveFolder(old, path);
    await this.#link({ ...worktree, path });
    // Leave a link at the old path, since the agent's conversation names that path, and so may a shell or an editor.
    if (existsSync(path) && !stats?.isSymbolicLink()) symlinkSync(path, old);
    await store.call('moveWorktree', { threadId, path });
  }
}
