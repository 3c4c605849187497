// Marks a process as an agent's, in a way that every controller recognizes. The mark is an environment variable and, on
// Linux, a value of a resource limit that the kernel no longer uses. The limit survives `env -i` as well as `setsid`.

import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { HqError } from '../../shared/base/errors.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { isInside, realPathOf } from '../../shared/node/files.ts';
import { SANDBOX_VARIABLE } from './clean-environment.ts';
import { type ILibc, loadLibc } from './libc.ts';
import { ancestryOf, readEnvironments, readProc } from './process-table.ts';
import { TREE_VARIABLE } from './process-tree.ts';

const RLIMIT_LOCKS = 10;
/** The value of the resource limit that marks an agent's process. In ASCII it spells "jghq". */
const MARKED_LIMIT = 0x6a676871n;

let libc: ILibc | undefined;

/**
 * Loads the system calls that set the resource limit by which an agent's process is recognized. Until it has resolved,
 * `startAsAgent` marks a child only with an environment variable.
 */
export async function prepareAgentMark(): Promise<ILibc> {
  libc ??= await loadLibc();
  return libc;
}

/**
 * Calls `start`, which must spawn synchronously, so that the child and all that it starts count as an agent's. Use it
 * too for whatever runs an agent's files, such as a check or a Git hook. `marker` tells one agent's processes from
 * another's.
 */
export function startAsAgent<Child>(
  given: IEnvironment,
  start: (env: IEnvironment) => Child,
  marker: string = randomUUID(),
): Child {
  // The test sandbox's variable is removed, since with it the child would be taken for the test and not for an agent.
  const { [SANDBOX_VARIABLE]: _sandbox, ...rest } = given;
  const env = { ...rest, [TREE_VARIABLE]: marker };
  const own = new BigUint64Array(2);
  if (process.platform !== 'linux' || libc?.getrlimit(RLIMIT_LOCKS, own) !== 0) return start(env);
  libc.setrlimit(RLIMIT_LOCKS, BigUint64Array.of(MARKED_LIMIT, own[1] ?? 0n));
  try {
    return start(env);
  } finally {
    libc.setrlimit(RLIMIT_LOCKS, own);
  }
}

/**
 * Whether a process itself carries the environment variable or resource limit that marks an agent's. That is quicker to
 * find out than checking its ancestors too. Only for Linux.
 */
export function bearsMark(pid: number): boolean {
  return (
    readProc(`${pid}/limits`).includes(` ${MARKED_LIMIT} `) || readProc(`${pid}/environ`).includes(`${TREE_VARIABLE}=`)
  );
}

export interface IAgentTrace {
  /** The process itself, and then its ancestors. Empty once it has ended. */
  pids: number[];
  /** The process's own environment, as text to search. */
  environment: string;
  /**
   * The values of `JG_AGENT_HQ_PROCESS_TREE`, each of which identifies an agent, in the process's environment and in
   * its ancestors', nearest first.
   */
  markers: string[];
  isMarked: boolean;
}

export function traceProcess(pid: number): IAgentTrace {
  const ancestry = ancestryOf(pid);
  const environments = readEnvironments(ancestry);
  const pids = ancestry.map((entry) => entry.pid);
  const marker = new RegExp(`(?:^|[\\0 ])${TREE_VARIABLE}=([\\w-]+)`);
  const markers = pids.flatMap((each) => marker.exec(environments.get(each) ?? '')?.[1] ?? []);
  return { pids, environment: environments.get(pid) ?? '', markers, isMarked: markers.length > 0 || bearsMark(pid) };
}

/** Whether a process bears an agent's mark, other than those that this process has `inherited` too, as under an agent's test. */
export function hasOwnMark(
  { markers, isMarked }: Pick<IAgentTrace, 'markers' | 'isMarked'>,
  inherited: IAgentTrace,
): boolean {
  return inherited.isMarked ? markers.some((each) => !inherited.markers.includes(each)) : isMarked;
}

/**
 * Throws if this process is an agent's, unless it is only running a test. A test's state root is in its sandbox or,
 * with `isEmbedded`, any temporary folder. `what` completes "An agent's process cannot …".
 */
export async function requirePerson(what: string, stateRoot: string, isEmbedded: boolean): Promise<void> {
  if (!traceProcess(process.pid).isMarked) return;
  const places = [process.env[SANDBOX_VARIABLE], isEmbedded && tmpdir()];
  for (const place of places) if (place && isInside(await realPathOf(place), await realPathOf(stateRoot))) return;
  const message = `An agent's process cannot ${what} for ${stateRoot}. A person can, from their own shell.`;
  throw new HqError('JG_AGENT_HQ_ACCESS_DENIED', message, { reason: 'agent-process' });
}
