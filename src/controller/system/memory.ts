import { ignore } from '../../shared/base/async.ts';
import { IS_EXECUTABLE } from '../../shared/node/build.ts';

const QUIET_MS = 5000;
const COLLECT_BYTES = 4 * 1024 * 1024;

/**
 * Returns a function to call on each sign of activity. After a quiet spell, this thread's garbage is collected: Bun
 * would otherwise keep a large result's memory for minutes. A host's process is left to manage its own.
 */
export function trimMemoryWhenQuiet(): () => void {
  if (!IS_EXECUTABLE) return ignore;
  const trim = (): void => {
    Bun.gc(true);
    // `Bun.shrink` is deprecated, but nothing else frees compiled code, which is most of what is left. The executable
    // pins its version of Bun.
    Bun.shrink();
  };
  const timer = setTimeout(trim, QUIET_MS).unref();
  return (): void => void timer.refresh();
}

/**
 * Passes chunks on, and collects garbage along the way. In a synchronous loop that allocates a buffer for each chunk,
 * Bun would let hundreds of megabytes pile up.
 */
export function* collectAfter(chunks: Iterable<Uint8Array>): Generator<Uint8Array, void> {
  let bytes = 0;
  for (const chunk of chunks) {
    yield chunk;
    bytes += chunk.length;
    if (bytes < COLLECT_BYTES || !process.versions.bun) continue;
    Bun.gc(true);
    bytes = 0;
  }
}
