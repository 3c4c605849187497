// Prints the state of a thread after a command has changed it.

import type { HqClient, Thread } from '../../../controller/client/index.ts';
import type { IManagedThread } from '../../../controller/contracts/threads/threads.ts';
import { type IInvocation, type IRunner, printResult } from '../../framework/index.ts';
import { withThread } from './client.ts';

interface IThreadReport {
  /** Sentences for before and after the thread's state, on a terminal. */
  before?: string | undefined;
  after?: string;
  /** Fields to add to the thread's record, in JSON. */
  fields?: object;
}

function describeThread({ name, state, isArchived, pausedCount, worktree }: IManagedThread): string {
  const where = worktree ? `, in ${worktree.workingDirectory}` : '';
  const paused =
    pausedCount > 0 ? ` Paused inputs: ${pausedCount}. Run them with: jg-agent-hq queue-resume ${name}` : '';
  return `Thread ${name} is ${isArchived ? 'archived' : state}${where}.${paused}`;
}

export async function printThread(
  invocation: IInvocation,
  thread: Thread,
  { before = '', after = '', fields }: IThreadReport = {},
): Promise<undefined> {
  const record = await thread.read();
  const sentences = `${before}${before.endsWith('\n') ? '' : ' '}${describeThread(record)} ${after}`;
  return printResult(invocation, invocation.name, { ...record, ...fields }, () => sentences.trim());
}

/** Makes a runner that changes the thread named by `THREAD`, and then prints `done` and the thread's state. */
export function changeThread<Values>(
  change: (thread: Thread, values: Values, hq: HqClient) => Promise<void>,
  done?: string,
): IRunner<Values & { thread: string }> {
  return (invocation) =>
    withThread(invocation, async (thread, hq): Promise<undefined> => {
      await change(thread, invocation.values, hq);
      return printThread(invocation, thread, { before: done });
    });
}
