import { fileURLToPath } from 'node:url';

/** Set by `build.ts`, and absent when Bun runs the sources. */
declare const HQ_BUILD: { form: 'executable' | 'package'; version: string } | undefined;

const build = typeof HQ_BUILD === 'undefined' ? undefined : HQ_BUILD;

export const VERSION: string = build?.version ?? 'source';

export const IS_EXECUTABLE: boolean = build?.form === 'executable';

/** Each worker's entry, under `src`. */
export const WORKERS = {
  'store-worker': 'controller/runtime/store-worker.ts',
  'snapshot-worker': 'controller/runtime/snapshot-worker.ts',
  'transcript-worker': 'controller/providers/claude/transcripts/worker.ts',
} as const;

export function workerUrl(name: keyof typeof WORKERS): URL {
  return new URL(build ? `./${name}.js` : `../../${WORKERS[name]}`, import.meta.url);
}

/**
 * This program's path, read at start-up. On Linux, the path of a running program whose file has been replaced, as by an
 * upgrade, gains the suffix " (deleted)".
 */
const PROGRAM_PATH = process.execPath.replace(/ \(deleted\)$/, '');

/** The command line that runs this same copy's CLI. */
export function ownCommand(): [string, ...string[]] {
  if (IS_EXECUTABLE) return [PROGRAM_PATH];
  const script = fileURLToPath(new URL(build ? './main.js' : '../../cli/main.ts', import.meta.url));
  // Bun would otherwise run the preload code and load the .env of whatever folder it starts in.
  return [PROGRAM_PATH, ...(process.versions.bun ? ['--no-env-file', '--config=/dev/null'] : []), script];
}

/** Turns JIT compilation up. The executable is built to compile little, which suits a controller but not a busy hub. */
export function compileEagerly(): void {
  if (IS_EXECUTABLE) Bun.unsafe.setJITPolicy(1);
}
