import { isatty } from 'node:tty';
import type { IPlanStatus } from '../../contracts/plans/records.ts';
import { PlanInvalid } from '../../plans/documents/problems.ts';
import type { Invocation } from '../command.ts';
import { printNote, printResult } from '../output.ts';
import { describeReview, describeStatus } from '../plans/describe.ts';
import { planCommand } from '../plans/directory.ts';
import { requireUnblocked, withPlan } from '../plans/lookup.ts';
import { openKeyboard, readLine } from '../terminal/keyboard.ts';

const NEEDS_A_PERSON = 3;

async function isConfirmed(invocation: Invocation): Promise<boolean> {
  if (invocation.has('yes')) return true;
  const keyboard = openKeyboard();
  if (keyboard === null) printNote('There is no terminal to ask on. Read the above, then add --yes.');
  const answer =
    keyboard === null ? '' : await readLine(keyboard, 'Approve this? [y/N] ', new AbortController().signal);
  return /^\s*y(es)?\s*$/i.test(answer ?? '');
}

function isApproved({ approvals, finalization, revising, revision }: IPlanStatus): boolean {
  return Boolean(
    !revising && finalization?.isCurrent && approvals.plan && (approvals.sequence ?? !revision?.breakdownDigest),
  );
}

/** What is approved is the revision that was shown, so an edit made while the person reads is refused. */
export function approve(invocation: Invocation): Promise<number> {
  return withPlan(invocation, async (plan, hq): Promise<number> => {
    const review = await plan.read('review', {});
    let { status } = review;
    if (status.problems.length > 0) throw new PlanInvalid(status.problems);
    const expected = requireUnblocked({
      ...status,
      blockers: status.blockers.filter(({ reason }) => reason === 'write-pending'),
    });
    if (!isApproved(status)) {
      process.stderr.write(`${describeReview(review, await plan.milestones(), isatty(2))}\n`);
      if (await isConfirmed(invocation)) {
        const planners = status.threads.filter((thread) => thread.plan.kind === 'planning' && thread.state === 'idle');
        for (const { threadId } of planners) await (await hq.threads.get(threadId)).close();
        status = await plan.approve(expected);
      }
    }
    const next =
      status.blockers[0]?.message ??
      (status.state === 'completed'
        ? 'It is completed.'
        : `Next: ${planCommand('run', plan.directory)} --check COMMAND`);
    const result = { isApproved: isApproved(status), status };
    await printResult(invocation, 'plan-approve', result, () =>
      result.isApproved ? `The plan is approved. ${next}` : 'Nothing was approved.',
    );
    return result.isApproved ? 0 : NEEDS_A_PERSON;
  });
}

export function revoke(invocation: Invocation): Promise<undefined> {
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

export function repair(invocation: Invocation): Promise<undefined> {
  return withPlan(invocation, async (plan): Promise<undefined> => {
    const before = await plan.read('status', {});
    const actionId = before.status.pendingActionId;
    const resolution = invocation.has('abandon') ? 'abandon' : 'replay';
    const result = actionId ? await plan.change('write-recover', { actionId, resolution }) : before;
    return printResult(invocation, 'plan', result, () =>
      actionId ? describeStatus(result.status, []) : 'No write is pending.',
    );
  });
}
