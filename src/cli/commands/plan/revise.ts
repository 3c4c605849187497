// `plan revise`: stops a plan's agents, and then lets a person or an agent edit the plan.

import { quote } from 'shell-quote';
import type { HqClient, ISkillInvocation, ITurnOutcome, Plan } from '../../../controller/client/index.ts';
import {
  checkProvider,
  claimCheckout,
  createPlanThread,
  requireSkills,
} from '../../../controller/client/workflows/index.ts';
import type { IPlanRevising } from '../../../controller/contracts/plans/records.ts';
import { ignore } from '../../../shared/base/async.ts';
import { conflict, hasErrorCode } from '../../../shared/base/errors.ts';
import { type IInvocation, printEnvelope, printNote, printResult, printWarning } from '../../framework/index.ts';
import { TURN_EXIT_STATUSES } from '../../terminal/index.ts';
import { printPlanEvent, readAgentOptions, showTurns } from './agent.ts';
import { planCommand } from './directory.ts';
import type { IPlanAgentValues } from './flags.ts';
import { withPlan } from './lookup.ts';

/**
 * Starts to revise a plan, or continues the revising that is under way, and waits until the plan's threads have stopped
 * and its files may be edited.
 */
async function takeLease(plan: Plan, workspaceRoot: string, skill: string | undefined): Promise<IPlanRevising> {
  // The agents must be stopped even if Git cannot list their files.
  const checkouts = await claimCheckout(workspaceRoot, { onEvent: printPlanEvent }).then(
    (claim) => [claim],
    (error: unknown) => {
      if (!hasErrorCode(error, 'JG_AGENT_HQ_GIT_FAILED')) throw error;
      printWarning(`The revision's checkpoint lists no files. ${error.message}`);
      return [];
    },
  );
  const id = crypto.randomUUID();
  // Sending the same change again waits once more for the threads to stop. It works even if the plan cannot be parsed.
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
  invocation: IInvocation<IPlanAgentValues>,
  { revisionId, invocationId }: IPlanRevising,
  skills: ISkillInvocation[],
): Promise<ITurnOutcome | undefined> {
  const thread = await createPlanThread(hq, readAgentOptions(invocation.values), {
    kind: 'planning',
    revisionId,
    invocationId,
  });
  let outcome: ITurnOutcome | undefined;
  try {
    await requireSkills(
      thread,
      skills.map(({ skill }) => skill),
    );
    for (const skill of skills) {
      outcome = await showTurns(hq, invocation)(async (options) => thread.send(skill, options));
      if (outcome.status !== 'completed') break;
    }
    return outcome;
  } finally {
    // Closing fails while the turn still waits for a person. In that case `plan approve` closes the thread later.
    await thread.close().catch(ignore);
  }
}

export function revise(
  invocation: IInvocation<IPlanAgentValues & { prompt: string | undefined; breakdown: boolean }>,
): Promise<number> {
  return withPlan(invocation, async (plan, hq): Promise<number> => {
    const { prompt } = invocation.values;
    const place = quote([plan.directory]);
    const skills = [
      ...(prompt ? [{ skill: 'jg-plan', arguments: `${place} ${prompt}` }] : []),
      ...(invocation.values.breakdown ? [{ skill: 'jg-breakdown', arguments: place }] : []),
    ];
    await checkProvider(hq, invocation.values.provider);
    const revising = await takeLease(plan, invocation.location().workspaceRoot(), skills[0]?.skill);
    const next = planCommand('approve', plan.directory);
    if (skills.length === 0) {
      printResult(
        invocation,
        'plan-revise',
        { revising, outcome: null },
        () => `No agent is at work. Edit the plan, then run: ${next}`,
      );
      return 0;
    }
    const outcome = await runSkills(hq, invocation, revising, skills);
    if (invocation.isJson) printEnvelope('plan-revise', { revising, outcome });
    else printNote(`To see and approve the changes, run: ${next}`);
    return TURN_EXIT_STATUSES[outcome?.status ?? 'completed'];
  });
}
