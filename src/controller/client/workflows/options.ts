// The options that the plan workflows share.

import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IMilestone } from '../../contracts/plans/records.ts';
import type { ITurnOutcome } from '../sdk/outcome.ts';
import type { Turn } from '../sdk/turn.ts';
import type { IWaitOptions } from '../sdk/turn-wait.ts';

/** A step of a plan workflow, for a display of its progress. A check's output is untrusted text. */
export type IPlanRunEvent =
  | { type: 'milestone-started' | 'milestone-completed'; milestone: IMilestone }
  | { type: 'check-started'; command: string }
  | { type: 'check-output'; text: string }
  | { type: 'warning'; message: string };

export interface IWorkflowOptions {
  /** The environment of the checks and of Git. This process's own unless set. */
  env?: IEnvironment | undefined;
  /** Called for each step as it happens. It must not throw. */
  onEvent?: ((event: IPlanRunEvent) => void) | undefined;
  /** Ends a check that is running, with all that it started. The check then counts as failed. */
  signal?: AbortSignal | undefined;
}

/**
 * Waits for one turn of a workflow, and gives its outcome. It must call `start` exactly once, which sends the turn's
 * input or joins the turn that is already running.
 *
 * @example
 * const followTurn: ITurnFollower = async (start) => {
 *   const turn = await start({ onApproval: () => 'decline' });
 *   for await (const event of turn) if (event.type === 'item-delta') process.stdout.write(event.text);
 *   return turn.latest;
 * };
 */
export type ITurnFollower = (start: (options: IWaitOptions) => Promise<Turn>) => Promise<ITurnOutcome>;
