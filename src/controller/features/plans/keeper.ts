import { existsSync } from 'node:fs';
import { Lanes } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { isInsideAny, systemCode } from '../../../shared/node/files.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import { withHqLock } from '../../system/locks/acquire.ts';
import { readHqLockState, releaseHqLock } from '../../system/locks/lock-file.ts';
import { decidedBy } from './claims.ts';
import { serializeCoordination } from './coordination.ts';
import { withDocumentLocks } from './files/document-locks.ts';
import { applyChanges } from './files/write.ts';
import { factsOf, type IPlanReading, PlanReader } from './reading.ts';
import { ruledOut, writePending } from './refusals.ts';
import type { IPlanServices } from './services.ts';
import type { IPlanView, IWriteIntent } from './store/records.ts';

export interface IObservation {
  reading: IPlanReading;
  /** The ledger's record, as it is stored. */
  record: string | null;
  view: IPlanView;
}

export type IWrite = Pick<IWriteIntent, 'changes' | 'record' | 'grant' | 'isPassing'>;
type IIdentity = Pick<IWriteIntent, 'id' | 'digest'>;

/**
 * The only access path to a plan's files. Every read is reported to the store, which stops work that the files no
 * longer allow, and every write is recorded in the ledger first. A queue for each plan keeps a read from seeing half of
 * a write.
 */
export class PlanKeeper {
  readonly #services: IPlanServices;
  readonly #reader = new PlanReader();
  readonly #lanes = new Lanes();
  /**
   * The label of the locks that this controller takes. It names the state root, which only one controller runs at a
   * time, so a lock that has this label and that we do not hold is stale.
   */
  readonly #label: string;

  constructor(services: IPlanServices) {
    this.#services = services;
    this.#label = `jg-agent-hq plans ${sha256(services.stateRoot).slice(0, 16)}`;
  }

  async start(): Promise<void> {
    const { store, bus, coordinationRoot, allowedRoots } = this.#services;
    await bus.committed(store.call('endPlanAuthority', undefined));
    // Import each plan's decisions from `coordination.json` before any agent runs, since an agent could edit that file.
    for (const directory of await store.call('plansAwaitingImport', undefined))
      if (isInsideAny(allowedRoots, directory)) await this.#import(directory);
    const lock = await readHqLockState(coordinationRoot);
    if (lock.state === 'held' && lock.owner.command === this.#label)
      await releaseHqLock(coordinationRoot, lock.owner.nonce);
  }

  drain(): Promise<void> {
    return this.#lanes.drain();
  }

  /**
   * Runs `work` under the lock that every write of a plan takes, and passes it the label for any locks that it takes on
   * a plan's files.
   */
  whileUnwritten<Value>(work: (lockLabel: string) => Promise<Value>): Promise<Value> {
    return withHqLock(this.#services.coordinationRoot, this.#label, () => work(this.#label));
  }

  /**
   * Reads a plan without locking it. With `isNeeded`, a readable plan is also registered in the ledger, because
   * something is about to depend on it.
   */
  observe(directory: string, { isNeeded = false }: { isNeeded?: boolean } = {}): Promise<IObservation> {
    return this.#lanes.run(directory, () => this.#observe(directory, isNeeded));
  }

  /**
   * Makes a change once. `decide` is asked only if the change is new, and gives null to write nothing.
   * A repeat finishes the write that was stored for it, with the same bytes.
   */
  change(
    directory: string,
    identity: IIdentity,
    decide: (observation: IObservation) => Promise<IWrite | null>,
  ): Promise<void> {
    const { store, transact, runtimeEpoch } = this.#services;
    return this.#locked(directory, async (): Promise<boolean> => {
      const progress = await store.call('findPlanAction', identity);
      if (progress) return progress === 'pending' && this.#replay(directory);
      const observation = await this.#observe(directory, true);
      const { reading, view } = observation;
      if (view.pendingActionId) throw ruledOut(writePending(view.pendingActionId));
      const write = await decide(observation);
      if (!write) return false;
      const written = this.#reader.read(directory, write.record ?? observation.record, (name) => {
        const source = write.changes.find((change) => change.name === name)?.source;
        return source ? { source, sha256: sha256(source) } : reading.files[name];
      });
      const intent = { ...identity, ...write, runtimeEpoch };
      await transact(directory, () => store.call('preparePlanWrite', { intent, facts: factsOf(written) }));
      return this.#apply(directory, intent, true);
    });
  }

  /** Replays or abandons a pending write. Does nothing if that action is not the pending one. */
  recover(directory: string, actionId: string, resolution: 'replay' | 'abandon'): Promise<void> {
    const { store, bus } = this.#services;
    return this.#locked(directory, async (): Promise<boolean> => {
      if ((await store.call('pendingPlanActionId', directory)) !== actionId) return false;
      if (resolution === 'replay') return this.#replay(directory);
      // With no changes, this only removes the temporary files of the interrupted write.
      applyChanges(directory, []);
      await bus.committed(store.call('abandonPlanWrite', directory));
      return false;
    });
  }

  async #observe(directory: string, isNeeded: boolean): Promise<IObservation> {
    const { store, transact } = this.#services;
    const stored = await store.call('readPlanDecisions', directory);
    const record = stored.awaitsImport ? await this.#import(directory) : stored.record;
    const reading = this.#reader.read(directory, record);
    const observed = { facts: factsOf(reading), isNeeded: isNeeded && !reading.failure };
    return { reading, record, view: await transact(directory, () => store.call('observePlan', observed)) };
  }

  /**
   * Imports a plan's decisions from `coordination.json`, the only place where a ledger older than format 6 kept them.
   * Those that this state root is known to have made move into the ledger, and the rest count only once a person
   * accepts them. It gives null, and is tried again later, while there is no such file to read.
   */
  async #import(directory: string): Promise<string | null> {
    const { store } = this.#services;
    const { copy, files } = this.#reader.read(directory, null);
    if (!copy || !files['coordination.json']) return null;
    const actionIds = new Set(await store.call('finishedPlanActionIds', undefined));
    const record = serializeCoordination(decidedBy(actionIds, copy), {});
    await store.call('savePlanDecisions', { directory, record });
    return record;
  }

  /**
   * Runs `work` under the plan's locks. `work` returns whether it wrote the pending change to the files. If so, the
   * write is marked as complete once the document locks are released.
   */
  #locked(directory: string, work: () => Promise<boolean>): Promise<void> {
    const { store, bus, coordinationRoot, runtimeEpoch } = this.#services;
    const inLane = async (): Promise<void> => {
      const isWritten = await (existsSync(directory) ? withDocumentLocks(directory, this.#label, work) : work());
      if (isWritten) await bus.committed(store.call('completePlanWrite', { directory, runtimeEpoch }));
    };
    // Take the lock that all plans' writes share before joining this plan's queue, so that the reads in that queue do
    // not wait for the lock.
    return withHqLock(coordinationRoot, this.#label, () => this.#lanes.run(directory, inLane)).catch(
      (error: unknown): never => {
        if (error instanceof HqError || !systemCode(error)) throw error;
        const message = `The plan in ${directory} could not be written (${systemCode(error)}). Correct that, and send the same action again.`;
        throw new HqError('JG_AGENT_HQ_UNAVAILABLE', message, { cause: error });
      },
    );
  }

  async #replay(directory: string): Promise<boolean> {
    const intent = await this.#services.store.call('readPlanWrite', directory);
    return intent !== undefined && this.#apply(directory, intent, false);
  }

  async #apply(directory: string, { id, changes }: IWriteIntent, isFirstAttempt: boolean): Promise<boolean> {
    const { store, bus } = this.#services;
    let isUntouched = isFirstAttempt;
    try {
      applyChanges(directory, changes, (): void => {
        isUntouched = false;
      });
      return true;
    } catch (error) {
      if (!(error instanceof HqError)) throw error;
      // A concurrent edit blocked the write. If no file was written, there is nothing to repair.
      if (isUntouched) await bus.committed(store.call('abandonPlanWrite', directory));
      const advice = isUntouched
        ? 'Try again.'
        : `Undo that edit and send action ${id} again, or run "jg-agent-hq plan repair --abandon".`;
      throw new HqError(error.code, `${error.message} ${advice}`, { reason: error.reason });
    }
  }
}
