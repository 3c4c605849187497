import { existsSync } from 'node:fs';
import { AwakeTimer, deferred, onAbort } from '../../../shared/base/async.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { watchDirectory } from '../../../shared/node/watch.ts';
import type { IProject, IProjectInbox } from '../../contracts/inbox/projects.ts';
import { readProjectInbox, recordedInbox } from './inboxes.ts';
import { processStateOf } from './reach.ts';
import { listProjects, registryFolder } from './registry.ts';

/** How long one wait for a change lasts, and so how soon a frozen controller is noticed. */
const WAIT_MS = 5000;
/** The pause before a controller that is frozen, or that is stopping, is asked again. */
const RETRY_MS = 250;
/** The system may refuse to watch a folder, so a stopped project is looked at this often too. */
const RECHECK_MS = 30_000;

/** Follows the inbox of every project, each by itself, so that none holds up another. It keeps no controller running. */
export class ProjectsWatch {
  readonly #env: IEnvironment;
  readonly #signal: AbortSignal;
  readonly #listeners = new Set<() => void>();
  readonly #followed = new Map<string, { project: IProject; left: AbortController; current?: IProjectInbox }>();

  constructor(env: IEnvironment, signal: AbortSignal) {
    this.#env = env;
    this.#signal = signal;
    onAbort(
      signal,
      watchDirectory(registryFolder(env), () => this.reload()),
    );
    this.reload();
  }

  /** The projects that have been read, by name. */
  get all(): IProjectInbox[] {
    const read = [...this.#followed.values()].flatMap(({ project, current }) =>
      current ? [{ ...current, project }] : [],
    );
    return read.sort((a, b) => (a.project.name < b.project.name ? -1 : 1));
  }

  /** Whether every project has been read at least once. */
  get isComplete(): boolean {
    return [...this.#followed.values()].every(({ current }) => current);
  }

  find(id: string): IProject | undefined {
    return this.#followed.get(id)?.project;
  }

  /** Returns the function that stops the calls. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return (): void => void this.#listeners.delete(listener);
  }

  /** Reads the registry again. */
  reload(): void {
    const projects = new Map(listProjects(this.#env).map((project) => [project.id, project]));
    for (const [id, { left }] of this.#followed) {
      if (projects.has(id)) continue;
      left.abort();
      this.#followed.delete(id);
    }
    for (const [id, project] of projects) {
      const known = this.#followed.get(id);
      const left = known?.left ?? new AbortController();
      this.#followed.set(id, { ...known, project, left });
      if (!known) void this.#follow(project, AbortSignal.any([this.#signal, left.signal]));
    }
    this.#notify();
  }

  #notify(): void {
    for (const listener of this.#listeners) listener();
  }

  async #follow(project: IProject, signal: AbortSignal): Promise<void> {
    let last: IProjectInbox | undefined;
    while (!signal.aborted) {
      const afterRevision = last?.state === 'running' ? last.inbox.revision : undefined;
      const reading = readProjectInbox(project, { afterRevision, waitMs: afterRevision ? WAIT_MS : 0, signal });
      const current = await reading.catch(() => recordedInbox(project, 'not-answering'));
      const followed = this.#followed.get(project.id);
      if (signal.aborted || !followed) return;
      const isSame = current.inbox.revision === last?.inbox.revision;
      last = followed.current = current;
      if (!isSame) this.#notify();
      if (current.state !== 'running' || isSame) await this.#pause(current, signal);
    }
  }

  /** Waits until a stopped project's controller may have started, and otherwise for a moment. */
  async #pause({ project, state }: IProjectInbox, signal: AbortSignal): Promise<void> {
    const over = deferred();
    const stopWatching =
      state === 'stopped'
        ? watchDirectory(project.stateRoot, (name) => void (!name?.startsWith('hq.sqlite') && over.resolve()))
        : undefined;
    const isAtRest = state === 'stopped' && processStateOf(project) === 'stopped';
    const timer = new AwakeTimer(isAtRest ? RECHECK_MS : state === 'running' ? RETRY_MS / 10 : RETRY_MS, over.resolve);
    const stopListening = onAbort(signal, over.resolve);
    await over.promise;
    timer.clear();
    stopWatching?.();
    stopListening();
    if (!existsSync(project.stateRoot)) this.reload();
  }
}
