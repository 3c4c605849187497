import type { VNode } from 'preact';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Markdown } from '../../../shared/ui/markdown.tsx';
import { Badge, Empty, Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import type { IMilestone, IPlanStatus } from '../../contracts/plans/records.ts';
import { isApproved } from '../../contracts/plans/revision.ts';
import { baseName } from '../parts/format.ts';
import { type Project, useProject } from '../state/project.ts';
import { useControllerQuery, usePolling } from '../state/queries.ts';
import { PlanDecision } from './plan-decision.tsx';

const CHECK_MS = 3000;

function isOtherText(now: IPlanStatus, shown: IPlanStatus | undefined): boolean {
  return JSON.stringify(now.hashes) !== JSON.stringify(shown?.hashes);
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

function describeProgress({ completedCount, milestoneCount }: IPlanStatus): string {
  return milestoneCount > 0
    ? `${completedCount} of ${milestoneCount} milestones done`
    : 'One piece of work, with no milestones';
}

export function PlanView({ directory }: { directory: string }): VNode {
  const project = useProject();
  const plan = project.hq.plans.at(directory);
  const work = useWork();
  const query = useControllerQuery(directory, () => Promise.all([plan.read('review', {}), plan.milestones()]), 'plans');
  // The controller watches only the plans that it knows.
  usePolling(async () => isOtherText(await plan.status(), query.value?.[0].status) && query.reload(), CHECK_MS);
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
                  {describeProgress(review.status)} · <span class="place">{plan.directory}</span>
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
              <Problem message={work.error} />
              {review.status.state === 'blocked' && <Problem message={blockers[0]?.message} />}
              <div class="stack tight">
                {milestones.map((milestone) => (
                  <Milestone key={milestone.ordinal} milestone={milestone} />
                ))}
              </div>
              {threads.map(({ threadId, name, state }) => (
                <p class="buttons" key={threadId}>
                  <a href={project.href('thread', threadId)}>{name}</a> <Badge state={state} />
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
async function readPlans(project: Project): Promise<{ directory: string; status: IPlanStatus | undefined }[]> {
  const known = (await project.read({ kind: 'plans' })).data.map(({ directory }) => directory);
  const usual = project.status.allowedRoots.flatMap((root) => [root, `${root}/plan`]);
  const plans = [...new Set([...known, ...usual])].map(async (directory) => ({
    directory,
    status: await project.hq.plans
      .at(directory)
      .status()
      .catch(() => undefined),
  }));
  return (await Promise.all(plans)).filter(({ directory, status }) => status ?? known.includes(directory));
}

export function Plans(): VNode {
  const project = useProject();
  const query = useControllerQuery('plans', () => readPlans(project), 'plans');
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    project.go('plans', String(new FormData(event.currentTarget as HTMLFormElement).get('directory')).trim());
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
                  <a href={project.href('plans', directory)} class="buttons">
                    <b class="grow">{status?.title ?? baseName(directory)}</b>
                    <span class="muted">{status ? describeProgress(status) : 'It cannot be read'}</span>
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
