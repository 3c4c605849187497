import { type IInvocation, printResult, wantsJson } from '../../framework/index.ts';
import type { IPageValues } from '../flags.ts';
import { describeMilestone, describeStatus } from './describe.ts';
import { type IPlanValues, withPlan } from './lookup.ts';

export function status(invocation: IInvocation<IPlanValues>): Promise<undefined> {
  return withPlan(invocation, async (plan): Promise<undefined> => {
    const result = await plan.read('status', {});
    const all = wantsJson(invocation) || !result.status.revision ? [] : await plan.milestones();
    return printResult(invocation, 'plan', result, () => describeStatus(result.status, all));
  });
}

export function milestones(invocation: IInvocation<IPlanValues & IPageValues>): Promise<undefined> {
  return withPlan(invocation, async (plan): Promise<undefined> => {
    const page = await plan.read('milestones', {
      limit: invocation.values.limit,
      cursor: invocation.values.cursor,
    });
    const lines = [
      ...page.data.map(describeMilestone),
      ...(page.nextCursor ? [`There are more: --cursor ${page.nextCursor}`] : []),
    ];
    return printResult(invocation, 'plan', page, () => lines.join('\n') || 'The plan has no milestones.');
  });
}
