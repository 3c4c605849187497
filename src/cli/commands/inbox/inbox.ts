import { listUnregistered } from '../../../controller/client/projects/index.ts';
import { atWorkIn } from '../../../controller/contracts/inbox/item-state.ts';
import { type IInvocation, printResult } from '../../framework/index.ts';
import { describeRow, describeTrouble, readChosen, toRows } from './rows.ts';

export async function inbox(invocation: IInvocation<{ watch: boolean }>): Promise<undefined> {
  if (invocation.values.watch) return (await import('./watch.ts')).watch(invocation);
  const inboxes = await readChosen(invocation);
  const data = toRows(inboxes);
  const unregistered = invocation.project ? [] : listUnregistered(invocation.location().env);
  const projects = inboxes.map(({ project, state, inbox }) => ({
    ...project,
    state,
    workingCount: atWorkIn(inbox).length,
    isTruncated: inbox.isTruncated,
  }));
  return printResult(invocation, 'inbox', { data, projects, unregistered }, () => {
    const workingCount = projects.reduce((sum, each) => sum + each.workingCount, 0);
    const notes = [
      ...inboxes.flatMap(describeTrouble),
      ...(unregistered.length > 0
        ? [
            `Last used by an older version, and not shown until "jg-agent-hq project add" is run there: ${unregistered.join(', ')}.`,
          ]
        : []),
    ];
    const none = `Nothing needs you${notes.length > 0 ? ', as far as is known' : ''}.${workingCount > 0 ? ` At work now: ${workingCount}.` : ''}`;
    return [...(data.length > 0 ? data.map(describeRow) : [none]), ...notes].join('\n\n');
  });
}
