import type { IFlags, IValues } from '../../framework/index.ts';
import { AGENT_FLAGS, NEW_THREAD_PROVIDER, ruleFlags, WAIT_FLAGS } from '../flags.ts';

export const OPERATOR_FLAGS = {
  operator: {
    type: 'string',
    valueHint: 'name',
    description: 'Who decides, for the record. Your login name unless set',
  },
} as const satisfies IFlags;

/** The flags of the commands that have an agent work on a plan. */
export const PLAN_AGENT_FLAGS = {
  provider: NEW_THREAD_PROVIDER,
  ...AGENT_FLAGS,
  ...ruleFlags("in the plan's threads"),
  ...WAIT_FLAGS,
  ...OPERATOR_FLAGS,
} as const satisfies IFlags;

export type IPlanAgentValues = IValues<typeof PLAN_AGENT_FLAGS> & { directory: string | undefined };
