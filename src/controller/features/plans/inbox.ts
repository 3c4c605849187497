// The plans' share of the inbox. It watches their files, since nothing else tells of an edit while no turn runs.

import { existsSync, lstatSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { quote } from 'shell-quote';
import { ignore } from '../../../shared/base/async.ts';
import { isInsideAny, readRecord, writePrivateFile } from '../../../shared/node/files.ts';
import { derivedUuid } from '../../../shared/node/hash.ts';
import { watchDirectory } from '../../../shared/node/watch.ts';
import type { IInboxItem } from '../../contracts/inbox/inbox.ts';
import type { IPlanStatus } from '../../contracts/plans/records.ts';
import type { IInboxPart } from '../../core/store.ts';
import { statePaths } from '../../system/state-root.ts';
import type { PlanKeeper } from './keeper.ts';
import type { IPlanServices } from './services.ts';
import { statusOf } from './views.ts';
import { PlanWatcher } from './watcher.ts';

export const MAX_LISTED = 256;
const MAX_READ_FOLDERS = 32;

function itemOf(status: IPlanStatus, isRegistered: boolean): IInboxItem | null {
  const { directory, title, state, hashes, blockers, problems, disagreement } = status;
  const needsApproval = state === 'needs-plan-approval' || state === 'needs-sequence-approval';
  // A plan that was never used may be a draft, or a file of the same name that is not ours.
  if (!isRegistered && (!needsApproval || problems.length > 0)) return null;
  const [summary, verb] = disagreement?.claims.length
    ? ['The plan has decisions that were made elsewhere', 'accept']
    : needsApproval
      ? ['The plan needs your approval', 'approve']
      : state === 'blocked'
        ? ['The plan is blocked', 'status']
        : [];
  if (!summary) return null;
  return {
    id: derivedUuid(directory, `${verb} ${hashes.plan} ${hashes.milestones}`),
    kind: 'plan',
    subject: { type: 'plan', id: directory, name: title ?? basename(directory) },
    threadId: null,
    summary,
    detail: state === 'blocked' ? (blockers[0]?.message ?? null) : null,
    nextCommand: `jg-agent-hq plan ${verb} ${quote([directory])}`,
    since: Math.round(
      Math.max(
        ...['plan.md', 'milestones.md'].map(
          (name) => statSync(join(directory, name), { throwIfNoEntry: false })?.mtimeMs ?? 0,
        ),
      ),
    ),
  };
}

export class PlanInbox {
  readonly #services: IPlanServices;
  readonly #keeper: PlanKeeper;
  readonly #watcher = new PlanWatcher((directory) => this.#noteEdit(directory));
  readonly #items = new Map<string, Promise<IInboxItem | null>>();
  /** Stops the wait for each usual folder of a plan that has none yet. */
  readonly #awaited = new Map<string, () => void>();
  /** The folders in which a client has read a plan, oldest first. The ledger knows a plan only once it is changed. */
  #readFolders: string[];
  #isStopped = false;

  constructor(services: IPlanServices, keeper: PlanKeeper) {
    this.#services = services;
    this.#keeper = keeper;
    this.#readFolders = readRecord<string[]>(statePaths(services.stateRoot).planFolders) ?? [];
    services.bus.listen({
      event: (event) => void (event.type === 'plan-updated' && !this.#isStopped && this.#items.delete(event.directory)),
    });
  }

  noteRead(directory: string): void {
    if (this.#readFolders.includes(directory) || !existsSync(join(directory, 'plan.md'))) return;
    this.#readFolders = [...this.#readFolders, directory].slice(-MAX_READ_FOLDERS);
    writePrivateFile(statePaths(this.#services.stateRoot).planFolders, JSON.stringify(this.#readFolders));
    this.#noteEdit(directory);
  }

  /** The plans that the ledger knows, those that a client has read, and those in the usual folder of each allowed root. */
  async listDirectories(): Promise<Map<string, { isRegistered: boolean }>> {
    const { store, allowedRoots } = this.#services;
    const registered = (await store.call('listPlanDirectories', undefined)).filter((each) =>
      isInsideAny(allowedRoots, each),
    );
    const found = new Map(registered.map((directory) => [directory, { isRegistered: true }]));
    for (const directory of this.#readFolders)
      if (!found.has(directory) && isInsideAny(allowedRoots, directory) && existsSync(join(directory, 'plan.md')))
        found.set(directory, { isRegistered: false });
    for (const directory of allowedRoots.map((root) => join(root, 'plan')).filter((each) => !found.has(each))) {
      const isThere =
        lstatSync(directory, { throwIfNoEntry: false })?.isDirectory() && existsSync(join(directory, 'plan.md'));
      if (isThere) found.set(directory, { isRegistered: false });
      else if (!this.#awaited.has(directory) && !this.#isStopped)
        this.#awaited.set(
          directory,
          watchDirectory(directory, () => this.#noteArrival(directory)),
        );
    }
    return found;
  }

  async read(): Promise<IInboxPart> {
    const waiting: IInboxItem[] = [];
    for (const [directory, { isRegistered }] of [...(await this.listDirectories())].slice(0, MAX_LISTED)) {
      if (!this.#isStopped) this.#watcher.watch('inbox', directory);
      if (!this.#items.has(directory) && existsSync(directory)) {
        const reading = this.#keeper
          .observe(directory)
          .then((observation) => itemOf(statusOf(observation), isRegistered));
        this.#items.set(
          directory,
          reading.catch(() => null),
        );
      }
      const item = await this.#items.get(directory);
      if (item) waiting.push(item);
    }
    return { waiting };
  }

  /** Reads the plans one last time, for the inbox's copy in the state root. They cannot be read after this. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#watcher.close();
    for (const stop of this.#awaited.values()) stop();
    await this.read().catch(ignore);
  }

  #noteArrival(directory: string): void {
    if (!existsSync(join(directory, 'plan.md'))) return;
    this.#awaited.get(directory)?.();
    this.#awaited.delete(directory);
    this.#noteEdit(directory);
  }

  #noteEdit(directory: string): void {
    const { store, bus } = this.#services;
    if (!this.#isStopped) bus.committed(store.call('notePlanEdit', directory)).catch(ignore);
  }
}
