import type { HqClient, Plan } from '../../../controller/client/index.ts';
import type { IInvocation } from '../../framework/index.ts';
import { withClient } from '../common/index.ts';
import { planDirectory } from './directory.ts';

/**
 * The flags and arguments that every plan command takes. Only the commands that record a decision have `--operator`.
 */
export interface IPlanValues {
  directory: string | undefined;
  operator?: string | undefined;
}

/** Runs a command's work with a handle on its plan. Decisions made through the handle are recorded as this command's. */
export function withPlan<Value>(
  invocation: IInvocation<IPlanValues>,
  work: (plan: Plan, hq: HqClient) => Promise<Value>,
): Promise<Value> {
  const directory = planDirectory(invocation.values.directory);
  const operatorId = invocation.values.operator ?? (process.env.USER || undefined);
  const source = { kind: 'user-action', reference: `jg-agent-hq ${invocation.name}` } as const;
  return withClient(invocation, (hq) => work(hq.plans.at(directory, { operatorId, source }), hq));
}
