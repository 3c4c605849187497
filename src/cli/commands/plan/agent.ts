import type { HqClient } from '../../../controller/client/sdk/client.ts';
import type { ITurnOutcome } from '../../../controller/client/sdk/outcome.ts';
import type { Thread } from '../../../controller/client/sdk/thread.ts';
import type { Turn } from '../../../controller/client/sdk/turn.ts';
import type { IWaitOptions } from '../../../controller/client/sdk/turn-wait.ts';
import type { IActionPlanContext } from '../../../controller/contracts/plans/values.ts';
import { HqError } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';
import { reportOutcome } from '../../terminal/turn-report.ts';
import { TurnSession } from '../../terminal/turn-session.ts';
import { readAllSettings, readRules } from '../common/settings.ts';
import { defaultProvider } from '../turn/run-thread.ts';

/** Before anything is authorized or stopped on its account. */
export async function checkProvider(hq: HqClient, invocation: Invocation): Promise<void> {
  for (const provider of invocation.texts('provider')) await hq.provider(provider).capabilities();
}

export async function createPlanThread(
  hq: HqClient,
  invocation: Invocation,
  plan: IActionPlanContext,
  id?: string,
): Promise<Thread> {
  const provider = invocation.text('provider') ?? (await defaultProvider(hq));
  return hq.threads.create({ id, provider, plan, settings: readAllSettings(invocation), rules: readRules(invocation) });
}

/** Codex remembers a workspace's skills, so one that was installed just now takes a reload. */
export async function requireSkills(thread: Thread, names: readonly string[]): Promise<void> {
  const findMissing = async (): Promise<string | undefined> => {
    const previews = await Promise.all(names.map((skill) => thread.previewSkill({ skill })));
    return names.find((_name, index) => previews[index]?.state === 'missing');
  };
  if (await findMissing()) await thread.reloadSkills();
  const missing = await findMissing();
  if (missing)
    throw new HqError(
      'JG_AGENT_HQ_NOT_FOUND',
      `${thread.provider} has no skill ${missing}. The package has ours in examples/skills.`,
    );
}

/** Shows one of a command's turns. If it does not complete, this says why, unless the output is JSON. */
export async function showTurn(
  hq: HqClient,
  invocation: Invocation,
  begin: (options: IWaitOptions) => Turn | Promise<Turn>,
): Promise<ITurnOutcome> {
  using session = new TurnSession(invocation);
  const outcome = await session.show(session.own(await begin(session.waitOptions())));
  if (!invocation.has('json')) await reportOutcome(hq, invocation, outcome, session.view.unshownNotices);
  return outcome;
}
