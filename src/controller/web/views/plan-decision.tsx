import { structuredPatch } from 'diff';
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { hasErrorCode } from '../../../shared/base/errors.ts';
import { revealed } from '../../../shared/base/revealed.ts';
import { Action } from '../../../shared/ui/action.tsx';
import { Code, WholeDiff } from '../../../shared/ui/code.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Problem } from '../../../shared/ui/states.tsx';
import type { Plan } from '../../client/sdk/plan.ts';
import { describeClaim } from '../../contracts/plans/claims.ts';
import type { IMilestone, IPlanResults } from '../../contracts/plans/records.ts';
import { isApproved } from '../../contracts/plans/revision.ts';
import { useProject } from '../state/project.ts';

const MAX_EDIT_LINES = 2000;

/** A plan as it was at one moment. */
interface IPlanSnapshot {
  review: IPlanResults['review'];
  milestones: IMilestone[];
}

/** A fingerprint that changes with any of the plan's documents, or any claim in `coordination.json`. */
function identityOf({ review: { status } }: IPlanSnapshot): string {
  return JSON.stringify([status.hashes, status.disagreement?.claims ?? []]);
}

/** Shows a document, or its changes since approval, as source text. Rendered Markdown could hide part of it. */
function Review({
  name,
  approved,
  current,
}: {
  name: string;
  approved: string | null;
  current: string | null;
}): VNode | null {
  const hunks = useMemo(
    () =>
      approved === null
        ? undefined
        : structuredPatch('', '', approved, current ?? '', '', '', { maxEditLength: MAX_EDIT_LINES })?.hunks,
    [approved, current],
  );
  if (approved === current) return null;
  if (current === null) return <p class="path">{name} has been deleted</p>;
  return (
    <div>
      <p class="path">{hunks ? `${name}, since its last approval` : `${name}, in full`}</p>
      {hunks ? (
        <WholeDiff
          text={revealed(hunks.flatMap(({ newStart, lines }) => [`@@ line ${newStart}`, ...lines]).join('\n'))}
        />
      ) : (
        <Code text={revealed(current)} />
      )}
    </div>
  );
}

function Texts({ review: { status, current, approved }, milestones }: IPlanSnapshot): VNode {
  const noteOn = ({ ordinal, isUnmarked, isChangedSinceCompletion }: IMilestone): string[] => {
    if (isUnmarked)
      return [`Milestone ${ordinal} was completed, and is no longer marked done. Approving discards its credit.`];
    return isChangedSinceCompletion ? [`Milestone ${ordinal} was done under another text, and keeps its credit.`] : [];
  };
  return (
    <>
      <Review name="plan.md" approved={approved.plan} current={current.plan} />
      <Review name="milestones.md" approved={approved.milestones} current={current.milestones} />
      {milestones.flatMap(noteOn).map((note) => (
        <p key={note}>{note}</p>
      ))}
      {status.problems.map(({ file, line, message }) => (
        <Problem key={`${file} ${line} ${message}`} message={`${file}:${line}: ${message}`} />
      ))}
    </>
  );
}

/**
 * The card for approving a plan. It keeps showing the version that was opened, and each decision names that version. If
 * the files change, nothing can be decided until the person reads them again.
 */
export function PlanDecision({ plan, latest, reload }: { plan: Plan; latest: IPlanSnapshot; reload(): void }): VNode {
  const project = useProject();
  const card = useRef<HTMLElement>(null);
  const work = useWork();
  const [opened, setOpened] = useState(latest);
  const [isStale, setStale] = useState(false);
  useEffect(() => {
    // The person's own decision changes the plan too, and must not make it stale.
    if (!work.isBusy && identityOf(latest) !== identityOf(opened)) setStale(true);
  }, [identityOf(latest)]);
  const { status } = opened.review;
  const { revision, hashes, problems, disagreement } = status;
  const claims = disagreement?.claims ?? [];
  const expectedRecord = disagreement?.sha256 ?? undefined;
  const needsApproval = !isApproved(status);

  const readAgain = async (): Promise<void> => {
    const [review, milestones] = await Promise.all([plan.read('review', {}), plan.milestones()]);
    setOpened({ review, milestones });
    setStale(false);
    reload();
    card.current?.scrollIntoView();
  };
  const deciding = (decide: () => Promise<unknown>) => async (): Promise<void> => {
    try {
      await decide();
    } catch (error) {
      reload();
      if (hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT') && error.reason === 'stale-revision')
        return setStale(true);
      throw error;
    }
    await readAgain();
  };
  const approve = async (): Promise<void> => {
    for (const { threadId, plan: scope, state } of latest.review.status.threads)
      if (scope.kind === 'planning' && state === 'idle') await (await project.hq.threads.get(threadId)).close();
    if (revision) await plan.approve(revision, { hashes });
  };
  const accept = (): Promise<unknown> =>
    plan.change('record-accept', { expected: revision ?? undefined, expectedRecord });
  const reject = (): Promise<unknown> => plan.change('record-reject', { expectedRecord });

  return (
    <section ref={card} class="card warn" aria-label="Approval">
      <h2>
        {needsApproval ? 'This plan needs your approval' : 'coordination.json differs from what was decided here'}
      </h2>
      {needsApproval && <Texts {...opened} />}
      {claims.length > 0 && (
        <div>
          <p>
            These are in coordination.json, but were not decided here, so they do not count. Anyone who can write that
            file, an agent too, could have written them, under any name.
          </p>
          <ul>
            {claims.map((claim) => (
              <li>{describeClaim(claim, opened.milestones)}</li>
            ))}
          </ul>
        </div>
      )}
      <Problem
        message={isStale ? 'The plan has changed since you opened it. Read it again before you decide.' : work.error}
      />
      <div class="buttons">
        {!isStale && needsApproval && problems.length === 0 && (
          <Action work={work} act={deciding(approve)} class="primary">
            Approve plan
          </Action>
        )}
        {!isStale && claims.length > 0 && problems.length === 0 && (
          <Action work={work} act={deciding(accept)}>
            Accept these decisions
          </Action>
        )}
        {!isStale && disagreement && (
          <Action work={work} act={deciding(reject)} question="Replace coordination.json with what was decided here?">
            {claims.length > 0 ? 'Reject them' : 'Write coordination.json again'}
          </Action>
        )}
        <Action work={work} act={readAgain}>
          Read the files again
        </Action>
      </div>
    </section>
  );
}
