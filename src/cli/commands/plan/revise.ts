import { quote } from 'shell-quote';
import type { HqClient } from '../../../controller/client/sdk/client.ts';
import type { ITurnOutcome } from '../../../controller/client/sdk/outcome.ts';
import type { Plan } from '../../../controller/client/sdk/plan.ts';
import type { ISkillInvocation } from '../../../controller/client/sdk/thread.ts';
import { claimCheckout } from '../../../controller/client/workflows/evidence.ts';
import type { IPlanRevising } from '../../../controller/contracts/plans/records.ts';
import { ignore } from '../../../shared/base/async.ts';
import { conflict, hasErrorCode } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';
import { printJson, printNote, printResult, printWarning } from '../../framework/output.ts';
import { EXIT_STATUSES } from '../../terminal/turn-report.ts';
import { checkProvider, createPlanThread, requireSkills, showTurn } from './agent.ts';
import { planCommand } from './directory.ts';
import { withPlan } from './lookup.ts';

/** Begins a revision, or a new invocation of the one under way, and waits until the plan may be edited. */
async function takeLease(plan: Plan, workspaceRoot: string, skill: string | undefined): Promise<IPlanRevising> {
  // Work must stop even where Git fails.
  const checkouts = await claimCheckout(workspaceRoot).then(
    (claim) => [claim],
    (error: unknown) => {
      if (!hasErrorCode(error, 'JG_AGENT_HQ_GIT_FAILED')) throw error;
      printWarning(`The revision's checkpoint lists no files. ${error.message}`);
      return [];
    },
  );
  const id = crypto.randomUUID();
  // A repeat of either change waits again for the threads to stop. Neither needs the documents to be readable.
  let send = (): ReturnType<typeof plan.change<'revision-begin'>> =>
    plan.change('revision-begin', { id, checkouts, skill });
  let { revising } = await send().then(
    ({ status }) => status,
    (error: unknown) => {
      if (!hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT') || error.reason !== 'revising') throw error;
      send = () => plan.change('revision-invoke', { id, skill });
      return send().then(({ status }) => status);
    },
  );
  while (revising?.lease === 'stopping') revising = (await send()).status.revising;
  if (revising?.lease === 'editing') return revising;
  throw conflict(revising?.detail ?? 'The revision ended before it began. Try again.');
}

async function runSkills(
  hq: HqClient,
  invocation: Invocation,
  { revisionId, invocationId }: IPlanRevising,
  skills: ISkillInvocation[],
): Promise<ITurnOutcome | undefined> {
  const thread = await createPlanThread(hq, invocation, { kind: 'planning', revisionId, invocationId });
  let outcome: ITurnOutcome | undefined;
  try {
    await requireSkills(
      thread,
      skills.map(({ skill }) => skill),
    );
    for (const skill of skills) {
      outcome = await showTurn(hq, invocation, (options) => thread.send(skill, options));
      if (outcome.status !== 'completed') break;
    }
    return outcome;
  } finally {
    // It is refused for a turn that still waits for a person. An approval closes the thread then.
    await thread.close().catch(ignore);
  }
}

export function revise(invocation: Invocation): Promise<number> {
  return withPlan(invocation, async (plan, hq): Promise<number> => {
    const prompt = invocation.text('prompt');
    const place = quote([plan.directory]);
    const skills = [
      ...(prompt ? [{ skill: 'jg-plan', arguments: `${place} ${prompt}` }] : []),
      ...(invocation.has('breakdown') ? [{ skill: 'jg-breakdown', arguments: place }] : []),
    ];
    await checkProvider(hq, invocation);
    const revising = await takeLease(plan, invocation.location().workspaceRoot(), skills[0]?.skill);
    const next = planCommand('approve', plan.directory);
    if (skills.length === 0) {
      await printResult(
        invocation,
        'plan-revise',
        { revising, outcome: null },
        () => `No agent is at work. Edit the plan, then run: ${next}`,
      );
      return 0;
    }
    const outcome = await runSkills(hq, invocation, revising, skills);
    if (invocation.has('json')) printJson({ schemaVersion: 1, kind: 'plan-revise', result: { revising, outcome } });
    else printNote(`To see and approve the changes, run: ${next}`);
    return EXIT_STATUSES[outcome?.status ?? 'completed'];
  });
}
