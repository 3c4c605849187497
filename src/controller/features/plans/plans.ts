import { settlesWithin } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import type { IHandlers } from '../../contracts/commands.ts';
import type { IPlanChangeKind, IPlanCommand, IPlanReadKind, IPlanResult } from '../../contracts/plans/commands.ts';
import { isSameRevision } from '../../contracts/plans/revision.ts';
import type { IExecutionContext } from '../../contracts/plans/values.ts';
import type { IPlanReference } from '../../contracts/tasks/values.ts';
import type { IInboxPart } from '../../core/index.ts';
import { digestCommand, type ICore, type IFeature, resolveInside } from '../../core/index.ts';
import { PlanActionGate } from './action-gate.ts';
import { decisionChanges, recordChanges, rejectionChanges } from './changes.ts';
import { decide, type IDecisionKind } from './decisions.ts';
import { captureCheckouts } from './files/checkout.ts';
import { MAX_LISTED, PlanInbox } from './inbox.ts';
import { type IObservation, type IWrite, PlanKeeper } from './keeper.ts';
import { requireReadable } from './reading.ts';
import { closed, STALE_REVISION, unauthorized } from './refusals.ts';
import { stopForRevision } from './revision-stop.ts';
import type { IPlanServices } from './services.ts';
import { executionObjection } from './store/objections.ts';
import type { IPlanOperations } from './store/operations.ts';
import { milestonesOf, reviewOf, statusOf } from './views.ts';

/**
 * How long a request to revise a plan waits for the plan's threads to stop, so that it answers before a client gives
 * up.
 */
const STOP_WAIT_MS = 15_000;

/** The decisions that stop work, which must not depend on documents that may be broken. */
const RECORD_ONLY: readonly IDecisionKind[] = ['revoke', 'revision-begin', 'revision-invoke'];

function read(observation: IObservation, command: IPlanCommand<IPlanReadKind>): IPlanResult {
  const { reading, view } = observation;
  if (command.kind === 'check-execution') {
    const [blocker = executionObjection(view.record, { ...command, revision: command.expected })] =
      statusOf(observation).blockers;
    return { kind: 'execution-check', isAllowed: blocker === null, blocker };
  }
  if (command.kind === 'milestones') return { kind: 'milestones', ...milestonesOf(requireReadable(reading), command) };
  if (command.kind === 'review') return { kind: 'review', ...reviewOf(observation) };
  // With a pending write, the status is given even if the files are unreadable. Otherwise nobody could see the write to
  // repair it.
  if (!view.pendingActionId) requireReadable(reading);
  return { kind: 'status', status: statusOf(observation) };
}

function resultOf(observation: IObservation, { kind, id }: IPlanCommand<IPlanChangeKind>): IPlanResult {
  const status = statusOf(observation);
  const { finalization, hashes } = status;
  if (kind === 'register') return { kind: 'registered', status };
  const isIntact = finalization?.event.id === id && finalization.isCurrent && finalization.sha256 === hashes.milestones;
  if (kind !== 'finalize' || !isIntact) return { kind: 'status', status };
  return { kind: 'finalized', status, content: observation.reading.files['milestones.md']?.source ?? null };
}

/** A revocation takes effect before it is written, so a failure to write it must not read as a failure to revoke. */
function explained(error: unknown, { kind }: IPlanCommand): unknown {
  if (kind !== 'revoke' || !(error instanceof HqError) || !(error.reason ?? error.issues)) return error;
  return HqError.fromBody({
    ...error.toJSON(),
    message: `Work has been stopped, but that could not be recorded. ${error.message}`,
  });
}

/** Plans, and the check that a plan allows each action of its threads, as a feature of the controller. */
export class Plans implements IFeature {
  readonly handlers: Pick<IHandlers, 'plan' | 'plans' | 'thread-plan'> = {
    plans: async () => {
      const all = [...(await this.#inbox.listDirectories()).keys()];
      return {
        data: all.slice(0, MAX_LISTED).map((directory) => ({ directory })),
        isTruncated: all.length > MAX_LISTED,
      };
    },
    plan: ({ command }) => this.#run(command),
    'thread-plan': async ({ threadId }) =>
      (await this.#services.store.call('readPlanBinding', threadId))?.context ?? null,
  };
  readonly gate: PlanActionGate;
  readonly #services: IPlanServices;
  readonly #keeper: PlanKeeper;
  readonly #inbox: PlanInbox;
  /**
   * The jobs that are stopping a plan's threads so that it can be revised, by `invocationId`. They continue after their
   * client disconnects.
   */
  readonly #stops = new Map<string, Promise<void>>();

  constructor(core: ICore<IPlanOperations>, coordinationRoot: string = core.stateRoot) {
    const services: IPlanServices = {
      ...core,
      coordinationRoot,
      env: core.registry.environments.own,
      transact: (lane, commit) => core.dispatcher.transact(lane, commit),
    };
    this.#services = services;
    this.#keeper = new PlanKeeper(services);
    this.#inbox = new PlanInbox(services, this.#keeper);
    this.gate = new PlanActionGate(services, this.#keeper);
  }

  async start(): Promise<void> {
    await Promise.all([this.#keeper.start(), this.gate.start()]);
  }

  inbox(): Promise<IInboxPart> {
    return this.#inbox.read();
  }

  async stop(): Promise<void> {
    await this.#inbox.stop();
  }

  close(): Promise<void> {
    return this.#keeper.drain();
  }

  /** Blocks all plan writes while `work` runs. */
  whileUnwritten<Value>(work: (lockLabel: string) => Promise<Value>): Promise<Value> {
    return this.#keeper.whileUnwritten(work);
  }

  /** Throws unless the plan is at that revision, and has that milestone. Its directory must be canonical. */
  async checkReference({ directory, milestoneId, ...revision }: IPlanReference): Promise<void> {
    const { contract } = requireReadable((await this.#keeper.observe(directory, { isNeeded: true })).reading);
    if (!isSameRevision(contract.revision, revision)) throw closed(STALE_REVISION);
    if (milestoneId && !contract.sequence?.milestones.some(({ id }) => id === milestoneId))
      throw new HqError('JG_AGENT_HQ_NOT_FOUND', `The plan has no milestone ${milestoneId}.`);
  }

  /**
   * Returns the thread's existing authorization for exactly this revision and milestone of a plan. Throws if it has
   * none.
   */
  async requireContext(threadId: string, reference: IPlanReference): Promise<IExecutionContext> {
    const { directory, context } = (await this.#services.store.call('readPlanBinding', threadId)) ?? {};
    const isForIt =
      context?.kind === 'execution' && directory === reference.directory && isSameRevision(context.revision, reference);
    if (isForIt && context.milestoneId === reference.milestoneId) return context;
    const message =
      'The agent is not authorized for that part of the plan. Close its thread, and resume it with that plan scope.';
    throw closed(unauthorized(message));
  }

  async #run(command: IPlanCommand): Promise<IPlanResult> {
    const given = command.target.directory;
    const directory = await resolveInside(this.#services.allowedRoots, given, `plan ${given}`);
    if (!('id' in command)) {
      const found = await this.#keeper.observe(directory);
      this.#inbox.noteRead(directory);
      return read(found, command);
    }
    if (command.kind === 'write-recover') await this.#keeper.recover(directory, command.actionId, command.resolution);
    else await this.#change(directory, command).catch((error: unknown) => Promise.reject(explained(error, command)));
    const observation = await this.#keeper.observe(directory);
    const lease = observation.view.record?.lease;
    if (lease?.state !== 'stopping') return resultOf(observation, command);
    await settlesWithin(this.#stop({ directory, ...lease }), STOP_WAIT_MS);
    return resultOf(await this.#keeper.observe(directory), command);
  }

  async #change(directory: string, command: IPlanCommand<IDecisionKind>): Promise<void> {
    const { store, transact, runtimeEpoch } = this.#services;
    const { id, kind, operatorId, source } = command;
    const identity = { id, digest: digestCommand(store.actionKey, command) };
    const progress = await store.call('findPlanAction', identity);
    if (progress === 'completed') return;
    // Work stops even if a lock or a damaged file then keeps the revocation from being written.
    if (command.kind === 'revoke' && !progress)
      await transact(directory, () =>
        store.call('revokeGate', { directory, authorizationId: command.authorizationId }),
      );
    const claims = 'checkouts' in command && !progress ? command.checkouts : undefined;
    const checkouts = await captureCheckouts(this.#services, claims ?? []);
    await this.#keeper.change(directory, identity, async ({ reading, record, view }): Promise<IWrite> => {
      const hasNoPlan = reading.failure?.kind === 'not-found' && !reading.files['coordination.json'] && !record;
      // `record-reject` replaces a damaged `coordination.json`, as long as there is a regular file to replace.
      const isReplaceable = kind === 'record-reject' && reading.files['coordination.json'];
      if (!(reading.copy ?? isReplaceable) || hasNoPlan) throw reading.failure;
      const next = structuredClone(reading.coordination);
      const event = { id, operatorId, source, recordedAt: Date.now() };
      const verdict = decide({ reading, view, next, event, checkouts, runtimeEpoch }, command);
      if (kind === 'record-reject') return rejectionChanges(reading, next);
      const update = RECORD_ONLY.includes(kind)
        ? recordChanges(reading, next)
        : decisionChanges(requireReadable(reading), next, verdict, event.recordedAt);
      return { ...update, grant: verdict.grant };
    });
  }

  #stop(revision: Parameters<typeof stopForRevision>[2]): Promise<void> {
    const { invocationId } = revision;
    const stop =
      this.#stops.get(invocationId) ??
      stopForRevision(this.#services, this.#keeper, revision)
        .catch((error: unknown) => this.#services.log('A revision could not be started', error))
        .finally(() => this.#stops.delete(invocationId));
    this.#stops.set(invocationId, stop);
    return stop;
  }
}
