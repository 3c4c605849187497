import { relative } from 'node:path';
import { awakeTimeout } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { type IPlace, workingDirectoryOf } from '../../core/index.ts';
import { Attribution } from './attribution.ts';
import { commitOf } from './checkout.ts';
import type { ICheckpoint } from './checkpoints.ts';
import { nameSome, toField } from './git.ts';
import type { Repositories } from './repositories.ts';
import { type IIndexedCheckout, MAX_FILE_BYTES, takeSnapshot } from './snapshot.ts';
import { readStagedEntries } from './staging.ts';
import { changedLargeFiles, findUnrecordedChanges, stampUnrecorded } from './unrecorded.ts';

interface IOpenTurn {
  place: IPlace;
  checkpoint: ICheckpoint;
  attribution: Attribution;
  /**
   * For each path that the turn's first checkpoint left out, such as an ignored file, a fingerprint that changes when
   * the path does.
   */
  stamps: Map<string, string>;
}

/** Warns of a checkpoint that is missing or omits large files. `subject` names its turn. */
export function warningsOf(checkpoint: ICheckpoint, subject: string): string[] {
  const large = changedLargeFiles(checkpoint);
  if (checkpoint.failure) return [`${subject} has no checkpoint, so it cannot be undone. ${checkpoint.failure}`];
  if (large.length === 0) return [];
  return [
    `${subject} changed files of over ${MAX_FILE_BYTES / 2 ** 20} MiB, which diff and undo leave out: ${nameSome(large)}.`,
  ];
}

/** Takes the checkpoints at the start and the end of each turn. */
export class TurnCheckpoints {
  readonly #repositories: Repositories;
  /** The running turns, by thread ID. */
  readonly #open = new Map<string, IOpenTurn>();

  constructor(repositories: Repositories) {
    this.#repositories = repositories;
    repositories.services.bus.listen({
      event: (event): void => {
        if (event.type === 'item-updated') this.#open.get(event.threadId)?.attribution.note(event.item);
      },
    });
  }

  async begin(place: IPlace, actionId: string): Promise<void> {
    const { threadId } = place;
    const { checkpoints, scratch } = this.#repositories;
    const directory = workingDirectoryOf(place);
    this.#open.delete(threadId);
    const isAlone = [...this.#open.values()].every((other) => workingDirectoryOf(other.place) !== directory);
    const checkpoint: ICheckpoint = {
      number: checkpoints.records.nextNumber(place.checkpointsId),
      actionId,
      objectFormat: 'sha1',
      pathspecs: [],
      head: null,
    };
    const turn: IOpenTurn = { place, checkpoint, attribution: new Attribution(directory), stamps: new Map() };
    this.#open.set(threadId, turn);
    await this.#record(turn, async (indexed): Promise<void> => {
      const { git, objectFormat, pathspecs } = indexed.checkout;
      const head = await commitOf(git, 'HEAD');
      const stagedBefore = await readStagedEntries(indexed.checkout, head);
      const before = await takeSnapshot(indexed, scratch, { forgetsIgnored: isAlone, listsIgnored: true });
      Object.assign(checkpoint, { objectFormat, pathspecs, head, before, stagedBefore });
      turn.stamps = stampUnrecorded(git, before.unrecorded);
    });
  }

  async end(threadId: string): Promise<void> {
    const turn = this.#open.get(threadId);
    if (!turn) return;
    const { checkpoint, attribution } = turn;
    if (checkpoint.before)
      await this.#record(turn, async (indexed): Promise<void> => {
        const { checkout, git } = indexed;
        const { tree, largeFiles, unrecorded } = await takeSnapshot(indexed, this.#repositories.scratch, {
          listsIgnored: true,
        });
        checkpoint.stagedAfter = await readStagedEntries(checkout, await commitOf(checkout.git, 'HEAD'));
        checkpoint.after = { tree, largeFiles };
        // If the turn changed no recorded file, drop the list of paths that the checkpoint left out. It can be long,
        // and only an undo needs it.
        if (checkpoint.before?.tree === tree) checkpoint.before.unrecorded = [];
        checkpoint.written = attribution.paths().map((path) => toField(relative(git.directory, path)));
        checkpoint.hasRunCommands = attribution.hasRunCommands();
        const stamps = stampUnrecorded(git, unrecorded);
        checkpoint.unrecordedChanges = await findUnrecordedChanges(git, checkpoint, turn.stamps, stamps);
      });
    if (this.#open.get(threadId) === turn) this.#open.delete(threadId);
    const { actionId } = checkpoint;
    for (const text of warningsOf(checkpoint, 'This turn'))
      this.#repositories.services.bus.itemUpdated(threadId, {
        id: `checkpoint-${actionId}`,
        actionId,
        turnId: null,
        kind: 'notice',
        text,
        state: 'awaiting-flush',
      });
  }

  /**
   * Runs `read` and saves the checkpoint, or its failure, which never stops the turn. It may use half of the provider's
   * timeout.
   */
  async #record({ place, checkpoint }: IOpenTurn, read: (indexed: IIndexedCheckout) => Promise<void>): Promise<void> {
    const { services, checkpoints } = this.#repositories;
    const { providerTimeoutMs, threadEnvironments, log } = services;
    const allowedMs = Math.ceil(providerTimeoutMs / 2);
    const deadline = awakeTimeout(allowedMs);
    const save = (): void => checkpoints.records.save(place.checkpointsId, checkpoint);
    try {
      const checkout = await threadEnvironments.asThread(place.threadId, () =>
        this.#repositories.checkoutOf(place, deadline),
      );
      await checkpoints.withIndex(checkout, (indexed) => read(indexed).then(save));
    } catch (error) {
      log(`A checkpoint of thread ${place.threadId} failed`, error);
      const cause = error instanceof HqError ? error.message : 'The log, hq.log in the state root, has the cause.';
      checkpoint.failure = deadline.aborted ? `Git took more than ${allowedMs / 1000} seconds.` : cause;
      try {
        save();
      } catch {
        // Ignore the failed save: a turn with no saved record is reported as lacking a checkpoint anyway.
      }
    }
  }
}
