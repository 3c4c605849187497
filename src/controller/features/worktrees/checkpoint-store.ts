import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ignore, Lanes } from '../../../shared/base/async.ts';
import { unlessMissing } from '../../../shared/node/files.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import type { ICheckout } from './checkout.ts';
import { CheckpointRecords } from './checkpoints.ts';
import type { Git } from './git.ts';
import { compactStore, openStore, sweepStore } from './object-store.ts';
import { type IIndexedCheckout, withIndex } from './snapshot.ts';

const OBJECT_FORMATS = ['sha1', 'sha256'];

/**
 * The `checkpoints/` folder of a state root: the records, the Git objects, and a private Git index for each checkout.
 */
export class CheckpointStore {
  readonly records: CheckpointRecords;
  readonly folder: string;
  readonly #indexes: string;
  readonly #lanes = new Lanes();
  readonly #writers = new Set<Promise<unknown>>();
  #compaction: Promise<void> | undefined;
  #hasDebris = false;

  constructor(stateRoot: string) {
    this.folder = join(stateRoot, 'checkpoints');
    this.#indexes = join(this.folder, 'indexes');
    this.records = new CheckpointRecords(join(this.folder, 'threads'));
  }

  /** Deletes the lock files and partial objects that a killed controller left. */
  recover(): void {
    for (const name of unlessMissing(() => readdirSync(this.#indexes)) ?? [])
      if (name.endsWith('.lock')) rmSync(join(this.#indexes, name), { force: true });
    this.#sweep();
  }

  /** Returns a Git that runs in the checkpoint repository, which is created if it is missing. */
  open(git: Git, objectFormat: string): Git {
    if (!existsSync(this.#indexes)) {
      mkdirSync(this.#indexes, { recursive: true, mode: 0o700 });
      // Have Git ignore this folder, since the state root may lie inside a checkout.
      writeFileSync(join(this.folder, '.gitignore'), '*\n');
    }
    return openStore(git, this.#pathOf(objectFormat), objectFormat);
  }

  /** Runs work that adds objects. It must save the records that need them before it ends, or a compaction may drop them. */
  async write<Value>(work: () => Promise<Value>): Promise<Value> {
    while (this.#compaction) await this.#compaction;
    const working = work();
    this.#writers.add(working);
    try {
      return await working;
    } catch (error) {
      this.#hasDebris = true;
      throw error;
    } finally {
      this.#writers.delete(working);
      if (this.#hasDebris && this.#writers.size === 0) this.#sweep();
    }
  }

  /** Like `write`, with exclusive use of the checkout's private Git index. */
  withIndex<Value>(checkout: ICheckout, work: (indexed: IIndexedCheckout) => Promise<Value>): Promise<Value> {
    const index = this.#indexOf(checkout);
    return this.#lanes.run(index, () =>
      this.write(() =>
        work(withIndex(checkout, this.open(checkout.git, checkout.objectFormat), index)).catch(
          (error: unknown): never => {
            rmSync(`${index}.lock`, { force: true });
            // A power cut can leave a Git index damaged, or naming objects that were never saved. Delete it, so that
            // the next checkpoint builds a new one.
            if (/index file|invalid object|bad signature/.test(String(error))) rmSync(index, { force: true });
            throw error;
          },
        ),
      ),
    );
  }

  dropIndex(checkout: ICheckout): void {
    rmSync(this.#indexOf(checkout), { force: true });
  }

  /** Deletes the objects that no record needs, and all the indexes, which may refer to such objects. */
  async compact(git: Git): Promise<void> {
    while (this.#compaction) await this.#compaction;
    const compacting = Promise.allSettled(this.#writers).then(async (): Promise<void> => {
      rmSync(this.#indexes, { recursive: true, force: true });
      const all = this.records.threadIds().flatMap((threadId) => this.records.list(threadId));
      for (const format of OBJECT_FORMATS.filter((each) => existsSync(this.#pathOf(each)))) {
        const snapshots = all
          .filter(({ objectFormat }) => objectFormat === format)
          .flatMap(({ before, after }) => [before, after]);
        await compactStore(this.open(git, format), [...new Set(snapshots.flatMap((each) => each?.tree ?? []))]);
      }
    });
    this.#compaction = compacting.catch(ignore).then((): void => {
      this.#compaction = undefined;
    });
    return compacting;
  }

  #pathOf(objectFormat: string): string {
    return join(this.folder, `${objectFormat}.git`);
  }

  #indexOf({ git, objectFormat, pathspecs }: ICheckout): string {
    return join(this.#indexes, sha256(JSON.stringify([git.directory, objectFormat, pathspecs])).slice(0, 32));
  }

  #sweep(): void {
    this.#hasDebris = false;
    for (const format of OBJECT_FORMATS) sweepStore(this.#pathOf(format));
  }
}
