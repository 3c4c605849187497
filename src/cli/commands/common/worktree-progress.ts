import type { IProgressOptions, IWorktreeProgress } from '../../../controller/client/index.ts';
import { Spinner } from '../../terminal/index.ts';

export function describeProgress({ step, lastLine }: IWorktreeProgress): string {
  return lastLine ? `${step} · ${lastLine}` : step;
}

/** Runs a call that may run commands in a worktree, and shows on a terminal which one is running. */
export async function withSpinner<Value>(work: (options: IProgressOptions) => Promise<Value>): Promise<Value> {
  let status: string | null = null;
  const spinner = new Spinner(() => status);
  const onProgress = (progress: IWorktreeProgress): void => {
    status = describeProgress(progress);
  };
  return work(spinner.isAnimated ? { onProgress } : {}).finally(() => spinner.stop());
}
