// Connects the flags and the display of the plan commands to the client's workflows.

import type { HqClient, ITurnOutcome } from '../../../controller/client/index.ts';
import type { IPlanAgentOptions, IPlanRunEvent, ITurnFollower } from '../../../controller/client/workflows/index.ts';
import { type IInvocation, plain, printNote, printWarning } from '../../framework/index.ts';
import { reportOutcome, TurnSession } from '../../terminal/index.ts';
import { readAgentSettings, readRules } from '../common/index.ts';
import { describeMilestone } from './describe.ts';
import type { IPlanAgentValues } from './flags.ts';

export function readAgentOptions(values: IPlanAgentValues): IPlanAgentOptions {
  return { provider: values.provider, settings: readAgentSettings(values), rules: readRules(values) };
}

/** Shows each turn as it runs. If one does not complete, it says why, unless the output is JSON. */
export function showTurns(hq: HqClient, invocation: IInvocation<{ stream: boolean }>): ITurnFollower {
  return async (start): Promise<ITurnOutcome> => {
    using session = new TurnSession(invocation);
    const outcome = await session.show(session.own(await start(session.waitOptions())));
    if (!invocation.isJson) await reportOutcome(hq, invocation, outcome, session.view.unshownNotices);
    return outcome;
  };
}

/** Writes a step of a workflow to standard error. */
export function printPlanEvent(event: IPlanRunEvent): void {
  switch (event.type) {
    case 'milestone-started':
      printNote(describeMilestone({ ...event.milestone, status: 'in progress' }));
      break;
    case 'milestone-completed':
      printNote(describeMilestone({ ...event.milestone, isCompleted: true, isUnmarked: false }));
      break;
    case 'check-started':
      printNote(`Checking: ${event.command}`);
      break;
    case 'check-output':
      process.stderr.write(plain(event.text));
      break;
    case 'warning':
      printWarning(event.message);
      break;
  }
}
