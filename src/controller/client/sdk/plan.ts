import { HqError } from '../../../shared/base/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { LOCAL_OPERATOR } from '../../contracts/operators.ts';
import type {
  IPlanChangeKind,
  IPlanCommand,
  IPlanFields,
  IPlanKind,
  IPlanReadKind,
  IPlanResult,
} from '../../contracts/plans/commands.ts';
import type { IMilestone, IPlanStatus } from '../../contracts/plans/records.ts';
import { isSameRevision } from '../../contracts/plans/revision.ts';
import type { IExecutionContext, IOperatorEvent, IPlanRevision } from '../../contracts/plans/values.ts';
import type { Channel } from './channel.ts';

const DEFAULT_MODE = 'step';

/** Who makes the decisions that go through a plan's handle. It is recorded with each decision. */
export interface IPlanOperator {
  /** The person's name or ID. `local` unless set. */
  operatorId?: string | undefined;
  /** Where the decision was made, such as a command line or a page. */
  source?: IOperatorEvent['source'] | undefined;
}

/** The fields of `plan.change`. A change gets a new `id`, and the handle's operator, unless it is given its own. */
export type IPlanChange<Kind extends IPlanChangeKind> = Omit<IPlanFields<Kind>, 'id' | 'operatorId' | 'source'> &
  IPlanOperator & { id?: string | undefined };

/**
 * A handle on the plan in one folder. It holds no connection, and stays valid across restarts of the controller.
 *
 * @example
 * const plan = hq.plans.at('plan');
 * for (const { title, isCompleted } of await plan.milestones()) console.log(title, isCompleted);
 */
export class Plan {
  /** The absolute path of the plan's folder. */
  readonly directory: string;
  readonly #channel: Channel;
  readonly #operator: IPlanOperator;

  constructor(channel: Channel, directory: string, operator: IPlanOperator) {
    this.directory = directory;
    this.#channel = channel;
    this.#operator = operator;
  }

  /**
   * Sends any plan command that only reads.
   *
   * @example
   * const { current, approved } = await plan.read('review', {});
   */
  read<Kind extends IPlanReadKind>(kind: Kind, fields: IPlanFields<Kind>): Promise<IPlanResult<Kind>> {
    return this.#send(kind, fields as object);
  }

  /**
   * Sends any plan command that changes something.
   *
   * @example
   * await plan.change('revoke', {});
   */
  change<Kind extends IPlanChangeKind>(kind: Kind, fields: IPlanChange<Kind>): Promise<IPlanResult<Kind>> {
    const {
      id = crypto.randomUUID(),
      operatorId = this.#operator.operatorId ?? LOCAL_OPERATOR,
      source = this.#operator.source ?? { kind: 'user-action', reference: 'A plan handle' },
    } = fields;
    return this.#send(kind, { ...fields, id, operatorId, source });
  }

  /** Reads the plan's state, its revision, its threads and whatever blocks it. */
  async status(): Promise<IPlanStatus> {
    return (await this.read('status', {})).status;
  }

  /** Lists the milestones in order. */
  milestones(): Promise<IMilestone[]> {
    return this.#channel.readAll((cursor) => this.read('milestones', { cursor, limit: LIMITS.pageSize }));
  }

  /**
   * Approves and finalizes the plan and its milestones, if they are still as a person saw them. If they have changed
   * since they were finalized, that counts as a revision, and the plan's threads are stopped first.
   *
   * @param seen The revision that the person saw. Without it, the plan is approved as it is now, and the result's
   * `finalization.revision` says which revision that was.
   * @param hashes The `hashes` that were read with `seen`. They also cover what a revision leaves out, such as the statuses.
   *
   * @example
   * const { status, current } = await plan.read('review', {});
   * if (status.revision && (await confirm(current))) await plan.approve(status.revision);
   */
  async approve(
    seen?: IPlanRevision,
    { hashes }: { hashes?: IPlanStatus['hashes'] | undefined } = {},
  ): Promise<IPlanStatus> {
    let status = await this.status();
    // `seen` is null if the plan was unreadable when it was shown. It stays null, so that the approval is refused
    // below.
    const expected = seen === undefined ? status.revision : seen;
    const isEdited = hashes && (hashes.plan !== status.hashes.plan || hashes.milestones !== status.hashes.milestones);
    if (!expected || isEdited) {
      const message = 'The plan is not as it was shown, so nothing was approved. Read it again.';
      throw new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { reason: 'stale-revision' });
    }
    if (status.finalization?.isCurrent === false && !status.revising)
      status = (await this.change('revision-begin', { expected })).status;
    const isFixed = status.finalization && !status.revising && isSameRevision(status.revision, expected);
    if (!isFixed || status.problems.length > 0) status = (await this.change('finalize', { expected })).status;
    if (!status.approvals.plan) status = (await this.change('approve', { expected, subject: 'plan' })).status;
    if (expected.breakdownDigest === null || status.approvals.sequence) return status;
    return (await this.change('approve', { expected, subject: 'sequence' })).status;
  }

  /**
   * Allows work on the given milestones, or on all that are unfinished. It gives a scope for each, in order, to which a
   * thread can be bound.
   *
   * @example
   * const [first] = await plan.authorize(revision);
   * const thread = await hq.threads.create({ provider: 'codex', plan: first });
   */
  async authorize(
    expected: IPlanRevision,
    {
      milestoneIds: chosen,
      mode = DEFAULT_MODE,
    }: { milestoneIds?: string[] | undefined; mode?: string | undefined } = {},
  ): Promise<IExecutionContext[]> {
    const milestoneIds =
      chosen ?? (await this.milestones()).flatMap(({ id, isCompleted }) => (isCompleted ? [] : (id ?? [])));
    const id = crypto.randomUUID();
    await this.change('authorize', { id, expected, mode, milestoneIds });
    const scope = { kind: 'execution', authorizationId: id, mode, revision: expected } as const;
    return (milestoneIds.length > 0 ? milestoneIds : [null]).map((milestoneId) => ({ ...scope, milestoneId }));
  }

  async #send<Kind extends IPlanKind>(kind: Kind, fields: object): Promise<IPlanResult<Kind>> {
    const command = { ...fields, kind, target: { directory: this.directory } } as IPlanCommand;
    return (await this.#channel.read({ kind: 'plan', command })) as IPlanResult<Kind>;
  }
}

/**
 * Opens plans, which hold agents to what a person approved. It is a client's `plans`.
 *
 * @example
 * const { state } = await hq.plans.at('plan', { operatorId: 'ada' }).status();
 */
export class Plans {
  readonly #channel: Channel;
  readonly #resolvePath: (path: string) => string;

  constructor(channel: Channel, resolvePath: (path: string) => string) {
    this.#channel = channel;
    this.#resolvePath = resolvePath;
  }

  /** Gives a handle on the plan in a folder. Nothing is read until the handle is used. */
  at(directory: string, operator: IPlanOperator = {}): Plan {
    return new Plan(this.#channel, this.#resolvePath(directory), operator);
  }
}
