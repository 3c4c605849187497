// The commands with which a person decides about a plan: approve, accept, reject, revoke and repair.

import { isatty } from 'node:tty';
import type { Plan } from '../../../controller/client/index.ts';
import { requireUnblocked } from '../../../controller/client/workflows/index.ts';
import type { IPlanStatus } from '../../../controller/contracts/plans/records.ts';
import { isApproved, revisionLabel } from '../../../controller/contracts/plans/revision.ts';
import type { IPlanRevision } from '../../../controller/contracts/plans/values.ts';
import { conflict, HqError, hasErrorCode } from '../../../shared/base/errors.ts';
import { EXIT, type IInvocation, printNote, printResult } from '../../framework/index.ts';
import { askYesOrNo, openKeyboard } from '../../terminal/index.ts';
import { describeClaims, describeReview, describeStatus } from './describe.ts';
import { planCommand } from './directory.ts';
import { type IPlanValues, withPlan } from './lookup.ts';

type IDecisionInvocation = IInvocation<IPlanValues & { yes: boolean; expect: string | undefined }>;

/** The plan parser is slow to load, and an approval of a valid plan does not need it. */
function loadPlanFiles(): Promise<typeof import('../../../controller/entries/plan-files.ts')> {
  return import('../../../controller/entries/plan-files.ts');
}

/** Throws if `--expect` was given and differs from `label`, the digest of what is about to be shown. */
function requireExpected(invocation: IDecisionInvocation, label: string): void {
  if ((invocation.values.expect?.trim().toLowerCase() ?? label) === label) return;
  const message =
    'The plan is not as --expect names it, so nothing was done. Run the command without that, and read it again.';
  throw new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { reason: 'stale-revision' });
}

/** Shows the text, which must already be escaped, and asks the question unless `--yes` was given. */
async function isConfirmed(
  invocation: IDecisionInvocation,
  shown: string,
  question: string,
  label: string,
): Promise<boolean> {
  process.stderr.write(`${shown}\n`);
  if (invocation.values.yes) return true;
  const keyboard = openKeyboard();
  if (keyboard === null) {
    printNote(`There is no terminal to ask on. Read the above, then add: --yes --expect ${label}`);
    return false;
  }
  return askYesOrNo(keyboard, question);
}

/** Gives the plan's revision. It throws if the plan has problems or an unfinished write. */
async function requireDecidable(status: IPlanStatus): Promise<IPlanRevision> {
  if (status.problems.length > 0) throw new (await loadPlanFiles()).PlanInvalid(status.problems);
  return requireUnblocked({ ...status, blockers: status.blockers.filter(({ reason }) => reason === 'write-pending') });
}

/** Approves the revision that was shown, so that an edit made while the person reads is refused. */
export function approve(invocation: IDecisionInvocation): Promise<number> {
  return withPlan(invocation, async (plan, hq): Promise<number> => {
    const review = await plan.read('review', {});
    let { status } = review;
    const revision = await requireDecidable(status);
    const label = revisionLabel(revision);
    requireExpected(invocation, label);
    if (!isApproved(status)) {
      const shown = describeReview(review, await plan.milestones(), isatty(2));
      if (await isConfirmed(invocation, shown, 'Approve this?', label)) {
        const planners = status.threads.filter((thread) => thread.plan.kind === 'planning' && thread.state === 'idle');
        for (const { threadId } of planners) await (await hq.threads.get(threadId)).close();
        status = await plan.approve(revision, { hashes: status.hashes });
      }
    }
    const next =
      status.blockers[0]?.message ??
      (status.state === 'completed'
        ? 'It is completed.'
        : `Next: ${planCommand('run', plan.directory)} --check COMMAND`);
    const result = { isApproved: isApproved(status), revision, status };
    printResult(invocation, 'plan-approve', result, () =>
      [result.isApproved ? `The plan is approved. ${next}` : 'Nothing was approved.', status.disagreement?.message]
        .filter(Boolean)
        .join('\n'),
    );
    return result.isApproved ? EXIT.done : EXIT.needsPerson;
  });
}

/**
 * Accepts the decisions in `coordination.json`. Accepting an approval amounts to approving, so the plan's text is shown
 * too.
 */
export function accept(invocation: IDecisionInvocation): Promise<number> {
  return withPlan(invocation, async (plan): Promise<number> => {
    const review = await plan.read('review', {});
    let { status } = review;
    const { claims = [], sha256: expectedRecord } = status.disagreement ?? {};
    if (claims.length === 0 || !expectedRecord) throw conflict('coordination.json has no decision to accept.');
    const expected = await requireDecidable(status);
    const label = `${revisionLabel(expected)}:${expectedRecord}`;
    requireExpected(invocation, label);
    const milestones = await plan.milestones();
    const shown = [
      ...(claims.some(({ kind }) => kind !== 'complete') ? [describeReview(review, milestones, isatty(2))] : []),
      ...describeClaims(status, milestones),
      'Anyone who can write coordination.json, an agent too, could have written these, under any name.',
    ];
    const isAccepted = await isConfirmed(invocation, shown.join('\n'), 'Make them count here?', label);
    if (isAccepted) ({ status } = await plan.change('record-accept', { expected, expectedRecord }));
    const after = await plan.milestones();
    printResult(invocation, 'plan-accept', { isAccepted, claims, status }, () =>
      isAccepted ? describeStatus(status, after) : 'Nothing was accepted.',
    );
    return isAccepted ? EXIT.done : EXIT.needsPerson;
  });
}

/** The status of a plan, or null if its `coordination.json` cannot be read. */
function statusUnlessDamaged(plan: Plan): Promise<IPlanStatus | null> {
  return plan.status().catch((error: unknown): null => {
    if (!hasErrorCode(error, 'JG_AGENT_HQ_PLAN_INVALID') || !error.issues?.[0]?.path.startsWith('coordination.json'))
      throw error;
    return null;
  });
}

export function reject(invocation: IDecisionInvocation): Promise<number> {
  return withPlan(invocation, async (plan): Promise<number> => {
    let status = await statusUnlessDamaged(plan);
    if (status && !status.disagreement) throw conflict('coordination.json says what was decided here already.');
    const claims = status?.disagreement?.claims ?? [];
    const expectedRecord = (await loadPlanFiles()).readPlanFile(plan.directory, 'coordination.json')?.sha256;
    const label = status?.disagreement?.sha256 ?? expectedRecord ?? 'missing';
    requireExpected(invocation, label);
    const shown = status
      ? describeClaims(status, await plan.milestones()).join('\n')
      : 'coordination.json cannot be read, so it may hold decisions that were made elsewhere.';
    const isRejected = shown === '' || (await isConfirmed(invocation, shown, 'Discard that?', label));
    if (isRejected) ({ status } = await plan.change('record-reject', { expectedRecord: expectedRecord && label }));
    printResult(invocation, 'plan-reject', { isRejected, claims, status }, () =>
      isRejected ? 'coordination.json says what was decided here again.' : 'Nothing was discarded.',
    );
    return isRejected ? EXIT.done : EXIT.needsPerson;
  });
}

export function revoke(invocation: IInvocation<IPlanValues>): Promise<undefined> {
  return withPlan(invocation, async (plan): Promise<undefined> => {
    const result = await plan.change('revoke', {});
    return printResult(
      invocation,
      'plan',
      result,
      () => `No work is authorized now.\n${describeStatus(result.status, [])}`,
    );
  });
}

export function repair(invocation: IInvocation<IPlanValues & { abandon: boolean }>): Promise<undefined> {
  return withPlan(invocation, async (plan): Promise<undefined> => {
    const before = await plan.read('status', {});
    const actionId = before.status.pendingActionId;
    const resolution = invocation.values.abandon ? 'abandon' : 'replay';
    const result = actionId ? await plan.change('write-recover', { actionId, resolution }) : before;
    return printResult(invocation, 'plan', result, () =>
      actionId ? describeStatus(result.status, []) : 'No write is pending.',
    );
  });
}
