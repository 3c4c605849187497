import type { Invocation } from '../../framework/command.ts';
import { printResult, wantsJson } from '../../framework/output.ts';
import { describeMilestone, describeStatus } from './describe.ts';
import { withPlan } from './lookup.ts';

export function status(invocation: Invocation): Promise<undefined> {
  return withPlan(invocation, async (plan): Promise<undefined> => {
    const result = await plan.read('status', {});
    const all = wantsJson(invocation) || !result.status.revision ? [] : await plan.milestones();
    return printResult(invocation, 'plan', result, () => describeStatus(result.status, all));
  });
}

export function milestones(invocation: Invocation): Promise<undefined> {
  return withPlan(invocation, async (plan): Promise<undefined> => {
    const page = await plan.read('milestones', {
      limit: invocation.number('limit'),
      cursor: invocation.text('cursor'),
    });
    const lines = [
      ...page.data.map(describeMilestone),
      ...(page.nextCursor ? [`There are more: --cursor ${page.nextCursor}`] : []),
    ];
    return printResult(invocation, 'plan', page, () => lines.join('\n') || 'The plan has no milestones.');
  });
}
