// The commands that make a new thread.

import { setupWarning } from '../../../controller/contracts/worktrees/files-changes.ts';
import { type IInvocation, printWarning } from '../../framework/index.ts';
import {
  findSession,
  printThread,
  readAllSettings,
  readFileChoices,
  readRules,
  readSetup,
  sessionScope,
  withClient,
  withSpinner,
  withThread,
} from '../common/index.ts';
import type { IRuleValues, ISettingValues, ISetupValues, IWorktreeValues } from '../flags.ts';

type INamed = { name: string | undefined };

export function create(
  invocation: IInvocation<
    INamed & { provider: string } & ISettingValues & ISetupValues & IWorktreeValues & IRuleValues
  >,
): Promise<undefined> {
  const { values } = invocation;
  const options = {
    provider: values.provider,
    name: values.name,
    settings: readAllSettings(values),
    rules: readRules(values),
    ...readFileChoices(values),
    ...readSetup(values),
  };
  return withClient(invocation, async (hq): Promise<undefined> => {
    const thread = await withSpinner((progress) => hq.threads.create({ ...options, ...progress }));
    const { name, worktree } = await thread.read();
    const warning = worktree && setupWarning(name, worktree);
    if (warning) printWarning(warning);
    return printThread(invocation, thread);
  });
}

export function adopt(
  invocation: IInvocation<INamed & { session: string; provider: string | undefined }>,
): Promise<undefined> {
  const { session, name } = invocation.values;
  const scope = sessionScope(invocation);
  return withClient(invocation, async (hq): Promise<undefined> => {
    const { nativeId, provider } = (await findSession(hq, session, scope)).summary;
    const thread = await hq.threads.adopt(nativeId, {
      ...scope,
      provider,
      name,
      operatorConfirmation: 'Adopted from the command line',
    });
    return printThread(invocation, thread, { after: `Continue it with: jg-agent-hq run --thread ${thread.name}` });
  });
}

export function fork(invocation: IInvocation<INamed & { thread: string }>): Promise<undefined> {
  return withThread(invocation, async (thread) =>
    printThread(invocation, await thread.fork({ name: invocation.values.name })),
  );
}
