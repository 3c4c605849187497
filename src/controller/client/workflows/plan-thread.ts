// Starts the threads that work on a plan.

import { HqError } from '../../../shared/base/errors.ts';
import type { IActionPlanContext } from '../../contracts/plans/values.ts';
import type { IRules, ISessionSettings } from '../../contracts/threads/settings.ts';
import type { IWorktreeOption } from '../../contracts/worktrees/worktrees.ts';
import { defaultProvider } from '../default-provider.ts';
import type { HqClient } from '../sdk/client.ts';
import type { Thread } from '../sdk/thread.ts';

/** Which agent works on a plan, and how. */
export interface IPlanAgentOptions {
  /** The provider of new threads. The first that is installed and signed in unless set. */
  provider?: string | undefined;
  /** The settings of new threads. */
  settings?: ISessionSettings | undefined;
  /** The approval rules of the plan's threads and turns. */
  rules?: IRules | undefined;
  /** Whether new threads record what each turn changes. Only those in worktrees do unless set. */
  checkpoints?: boolean | undefined;
}

/** Throws if the provider is unknown. Call it before a plan is authorized or its agents are stopped. */
export async function checkProvider(hq: HqClient, provider: string | undefined): Promise<void> {
  if (provider !== undefined) await hq.provider(provider).capabilities();
}

/** Creates a thread that is bound to a plan. `id` makes a repeat return the same thread. */
export async function createPlanThread(
  hq: HqClient,
  { provider, settings, rules, checkpoints }: IPlanAgentOptions,
  plan: IActionPlanContext,
  id?: string,
  worktree?: IWorktreeOption,
): Promise<Thread> {
  return hq.threads.create({
    id,
    provider: provider ?? (await defaultProvider(hq)),
    plan,
    settings,
    rules,
    worktree,
    checkpoints,
  });
}

/**
 * Throws unless the thread has all these skills. Codex caches a workspace's skills, so a missing one is looked for
 * again after a reload.
 */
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
