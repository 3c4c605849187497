import { ignore } from '../../../shared/base/async.ts';
import type { Channel } from './channel.ts';

const ASK_MS = 250;
const TAIL_CHARACTERS = 400;

/** What is being done in a worktree, such as a set-up command, and the last line that it printed. */
export interface IWorktreeProgress {
  step: string;
  lastLine: string;
}

/** The option of the calls that can run commands in a worktree. */
export interface IProgressOptions {
  /** Called a few times a second while a set-up, a clean-up, a check or a command runs. */
  onProgress?: ((progress: IWorktreeProgress) => void) | undefined;
  /** Aborts to end that command, which then counts as failed. Any other step of the call goes on. */
  signal?: AbortSignal | undefined;
}

/** Reports a thread's progress until `work` has settled. */
export function withProgress<Value>(
  channel: Channel,
  threadId: string,
  { onProgress, signal }: IProgressOptions,
  work: Promise<Value>,
): Promise<Value> {
  if (!onProgress && !signal) return work;
  let isOver = false;
  const ask = async (): Promise<void> => {
    if (signal?.aborted) await channel.read({ kind: 'worktree-stop', threadId });
    if (!onProgress) return;
    const { step, text } = await channel.read({ kind: 'worktree-output', threadId, limit: TAIL_CHARACTERS });
    const lastLine =
      text
        .trimEnd()
        .split(/[\r\n]/)
        .at(-1) ?? '';
    if (step !== null && !isOver) onProgress({ step, lastLine: step.endsWith(lastLine) ? '' : lastLine });
  };
  const timer = setInterval(() => void ask().catch(ignore), ASK_MS);
  return work.finally((): void => {
    isOver = true;
    clearInterval(timer);
  });
}
