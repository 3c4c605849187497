import type { IProgressOptions, IWorktreeProgress } from '../../../controller/client/index.ts';
import { printNote } from '../../framework/index.ts';
import { Spinner } from '../../terminal/index.ts';

export function describeProgress({ step, lastLine }: IWorktreeProgress): string {
  return lastLine ? `${step} · ${lastLine}` : step;
}

/** Runs a call that may run commands in a worktree, and shows on a terminal which one is running. Ctrl-C ends that command. */
export async function withSpinner<Value>(work: (options: IProgressOptions) => Promise<Value>): Promise<Value> {
  let status: string | null = null;
  const spinner = new Spinner(() => status);
  const onProgress = (progress: IWorktreeProgress): void => {
    status = describeProgress(progress);
  };
  const stopping = new AbortController();
  const stop = (): void => {
    printNote('Stopping its command. Ctrl-C again leaves at once, and the controller then goes on.');
    stopping.abort();
  };
  process.once('SIGINT', stop);
  return work({ onProgress: spinner.isAnimated ? onProgress : undefined, signal: stopping.signal }).finally(
    (): void => {
      process.off('SIGINT', stop);
      spinner.stop();
    },
  );
}
