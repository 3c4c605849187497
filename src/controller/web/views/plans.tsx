import type { VNode } from 'preact';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Markdown } from '../../../shared/ui/markdown.tsx';
import { go, href } from '../../../shared/ui/route.ts';
import { Badge, Empty, Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import type { IMilestone, IPlanStatus } from '../../contracts/plans/records.ts';
import { isApproved } from '../../contracts/plans/revision.ts';
import { baseName } from '../parts/format.ts';
import { connection, read } from '../state/connection.ts';
import { useControllerQuery } from '../state/queries.ts';
import { PlanDecision } from './plan-decision.tsx';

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
  const query = useControllerQuery(directory, () => Promise.all([plan.read('review', {}), plan.milestones()]), 'plans');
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
              {isApproved(review.status) && (
                <section class="card" aria-label="The plan">
                  <p class="muted">Approved by {review.status.approvals.plan?.operatorId}</p>
                  <Markdown text={review.current.plan?.replace(/^---\n[\s\S]*?\n---\n/, '') ?? ''} />
                </section>
              )}
              {(!isApproved(review.status) || review.status.disagreement) && (
                <PlanDecision key={directory} plan={plan} latest={{ review, milestones }} reload={query.reload} />
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

/** Lists the plans that the controller knows, and any unused plan in an allowed root or its `plan` folder. */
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
  const query = useControllerQuery('plans', readPlans, 'plans');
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
