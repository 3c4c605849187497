import { ignore } from './async.ts';
import { IS_EXECUTABLE } from './build.ts';

const QUIET_MS = 5000;

/**
 * Returns a function to call on each sign of activity. After a quiet spell, this thread's garbage is collected: Bun
 * would otherwise keep a large result's memory for minutes. A host's process is left to manage its own.
 */
export function trimMemoryWhenQuiet(): () => void {
  if (!IS_EXECUTABLE) return ignore;
  const trim = (): void => {
    Bun.gc(true);
    // Deprecated, but nothing else drops compiled code, which is most of what is left. The executable pins its Bun.
    Bun.shrink();
  };
  const timer = setTimeout(trim, QUIET_MS).unref();
  return (): void => void timer.refresh();
}
