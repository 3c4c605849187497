import { structuredPatch } from 'diff';
import type { VNode } from 'preact';
import type { Plan } from '../../client/sdk/plan.ts';
import type { IMilestone, IPlanResults, IPlanStatus } from '../../contracts/plans/records.ts';
import { Action } from '../parts/action.tsx';
import { Code, Diff } from '../parts/code.tsx';
import { baseName, revealed } from '../parts/format.ts';
import { Icon } from '../parts/icon.tsx';
import { Markdown } from '../parts/markdown.tsx';
import { Badge, Empty, Loaded, Page, Problem } from '../parts/states.tsx';
import { connection, read } from '../state/connection.ts';
import { useWork } from '../state/hooks.ts';
import { useQuery } from '../state/queries.ts';
import { go, href } from '../state/route.ts';

const MAX_EDIT_LINES = 2000;

function isApproved({ approvals, finalization, revising, revision }: IPlanStatus): boolean {
  return Boolean(
    !revising && finalization?.isCurrent && approvals.plan && (approvals.sequence ?? !revision?.breakdownDigest),
  );
}

/** The source is shown and not its rendering, which could hide some of what is approved. */
function Review({
  name,
  approved,
  current,
}: {
  name: string;
  approved: string | null;
  current: string | null;
}): VNode | null {
  if (approved === current) return null;
  const patch =
    approved === null
      ? undefined
      : structuredPatch('', '', approved, current ?? '', '', '', { maxEditLength: MAX_EDIT_LINES });
  return (
    <div>
      <p class="path">{patch ? `${name}, since its last approval` : name}</p>
      {patch ? (
        <Diff
          text={revealed(patch.hunks.flatMap(({ newStart, lines }) => [`@@ line ${newStart}`, ...lines]).join('\n'))}
        />
      ) : (
        <Code text={revealed(current ?? '')} />
      )}
    </div>
  );
}

/** What is approved is the revision on the screen, so an edit made meanwhile is refused. */
function Decision({
  plan,
  review,
  milestones,
  reload,
}: {
  plan: Plan;
  review: IPlanResults['review'];
  milestones: IMilestone[];
  reload(): void;
}): VNode {
  const { status, current, approved } = review;
  const { revision, problems, threads } = status;
  const work = useWork();
  const approve = async (): Promise<void> => {
    for (const { threadId, plan: scope, state } of threads)
      if (scope.kind === 'planning' && state === 'idle') await (await connection.hq.threads.get(threadId)).close();
    if (revision) await plan.approve(revision).finally(reload);
  };
  return (
    <section class="card warn" aria-label="Approval">
      <h2>This plan needs your approval</h2>
      <Review name="plan.md" approved={approved.plan} current={current.plan} />
      <Review name="milestones.md" approved={approved.milestones} current={current.milestones} />
      {milestones
        .filter(({ isUnmarked }) => isUnmarked)
        .map(({ ordinal }) => (
          <p key={ordinal}>
            Milestone {ordinal} was completed, and is no longer marked done. Approving discards its credit.
          </p>
        ))}
      {problems.map(({ file, line, message }) => (
        <Problem key={`${file} ${line} ${message}`} message={`${file}:${line}: ${message}`} />
      ))}
      <Problem message={work.error} />
      <div class="buttons">
        {problems.length === 0 && (
          <Action work={work} act={approve} class="primary">
            Approve plan
          </Action>
        )}
        <button type="button" onClick={reload}>
          Read the files again
        </button>
      </div>
    </section>
  );
}

function Milestone({
  milestone: { ordinal, title, status, text, isChangedSinceCompletion },
}: {
  milestone: IMilestone;
}): VNode {
  return (
    <details class="call milestone">
      <summary>
        <Icon name="chevron" />
        <span class="name grow">
          {ordinal}. {title}
        </span>
        {isChangedSinceCompletion && <span class="muted">reworded since</span>}
        <Badge state={status === 'pending' || status === null ? 'to do' : status} />
      </summary>
      <Markdown text={text} />
    </details>
  );
}

export function PlanView({ directory }: { directory: string }): VNode {
  const plan = connection.hq.plans.at(directory);
  const work = useWork();
  const query = useQuery(directory, () => Promise.all([plan.read('review', {}), plan.milestones()]), 'plans');
  const status = query.value?.[0].status;
  return (
    <Page title={status?.title ?? baseName(directory)} aside={status && <Badge state={status.state} />}>
      <Loaded query={query} what="Reading the plan">
        {([review, milestones]) => {
          const { completedCount, milestoneCount, authorization, blockers, threads } = review.status;
          return (
            <>
              <div class="buttons">
                <span class="grow muted">
                  {completedCount} of {milestoneCount} milestones done · {plan.directory}
                </span>
                {authorization?.isActive && (
                  <Action
                    work={work}
                    act={() => plan.change('revoke', {})}
                    question="End the authorization, and interrupt its work?"
                  >
                    Revoke
                  </Action>
                )}
              </div>
              {milestoneCount > 0 && (
                <progress aria-label="Milestones done" max={milestoneCount} value={completedCount} />
              )}
              <Problem
                message={
                  work.error ??
                  (isApproved(review.status) && review.status.state === 'blocked' ? blockers[0]?.message : undefined)
                }
              />
              <div class="stack tight">
                {milestones.map((milestone) => (
                  <Milestone key={milestone.ordinal} milestone={milestone} />
                ))}
              </div>
              {threads.map(({ threadId, name, state }) => (
                <p class="buttons" key={threadId}>
                  <a href={href('thread', threadId)}>{name}</a> <Badge state={state} />
                </p>
              ))}
              {isApproved(review.status) ? (
                <section class="card" aria-label="The plan">
                  <p class="muted">Approved by {review.status.approvals.plan?.operatorId}</p>
                  <Markdown text={review.current.plan?.replace(/^---\n[\s\S]*?\n---\n/, '') ?? ''} />
                </section>
              ) : (
                <Decision plan={plan} review={review} milestones={milestones} reload={query.reload} />
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

/** Those in use, and one in the usual place that has not been used yet. */
async function readPlans(): Promise<{ directory: string; status: IPlanStatus | undefined }[]> {
  const known = (await read({ kind: 'plans' })).data.map(({ directory }) => directory);
  const usual = connection.status.allowedRoots.flatMap((root) => [root, `${root}/plan`]);
  const plans = [...new Set([...known, ...usual])].map(async (directory) => ({
    directory,
    status: await connection.hq.plans
      .at(directory)
      .status()
      .catch(() => undefined),
  }));
  return (await Promise.all(plans)).filter(({ directory, status }) => status ?? known.includes(directory));
}

export function Plans(): VNode {
  const query = useQuery('plans', readPlans, 'plans');
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    go('plans', String(new FormData(event.currentTarget as HTMLFormElement).get('directory')).trim());
  };
  return (
    <Page title="Plans">
      <Loaded query={query} what="Reading plans">
        {(plans) =>
          plans.length === 0 ? (
            <Empty icon="plans" title="No plans yet">
              <p>An agent works only under the plan that you approved. Start one from a terminal:</p>
              <code>jg-agent-hq plan init</code>
            </Empty>
          ) : (
            <ul class="list">
              {plans.map(({ directory, status }) => (
                <li key={directory}>
                  <a href={href('plans', directory)} class="buttons">
                    <b class="grow">{status?.title ?? baseName(directory)}</b>
                    <span class="muted">
                      {status ? `${status.completedCount} of ${status.milestoneCount} done` : 'It cannot be read'}
                    </span>
                    <Badge state={status?.state ?? 'blocked'} />
                  </a>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      <form class="buttons" aria-label="Open a plan" onSubmit={onSubmit}>
        <input
          class="grow"
          type="text"
          name="directory"
          aria-label="A plan's folder"
          placeholder="Another plan's folder"
          required
        />
        <button type="submit">Open</button>
      </form>
    </Page>
  );
}
