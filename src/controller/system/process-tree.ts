import { setTimeout as delay } from 'node:timers/promises';
import { AwakeTimer } from '../../shared/base/async.ts';
import {
  bootId,
  findProcess,
  INIT_PID,
  type IProcessEntry,
  isConcealed,
  listProcesses,
  readEnvironments,
} from './process-table.ts';

/**
 * The variable that everything an agent starts inherits. It identifies even a child that left its process group and
 * outlived its parent.
 */
export const TREE_VARIABLE = 'JG_AGENT_HQ_PROCESS_TREE';

const TERMINATE_GRACE_MS = 2000;
const KILL_GRACE_MS = 3000;
const MAX_CHECK_INTERVAL_MS = 100;

export interface IProcessTree {
  marker: string;
  bootId: string;
  /** The PID of the tree's first process. Null from when this record is written until that process has been spawned. */
  pid: number | null;
  /**
   * The start time of the tree's first process or, while `pid` is null, that of the process which is about to spawn it.
   */
  startedAt: number;
  spawnerPid: number;
}

/**
 * The live processes of a tree. `known` has the start time of each member seen so far, by PID, so that one is not lost
 * when its parent ends.
 */
function findMembers(tree: IProcessTree, known: Map<number, number>): IProcessEntry[] {
  const candidates = listProcesses().filter(
    ({ pid, startedAt }) => startedAt >= tree.startedAt && pid !== process.pid && pid !== tree.spawnerPid,
  );
  const marker = `${TREE_VARIABLE}=${tree.marker}`;
  const environments = readEnvironments(candidates);
  const members = new Set(
    candidates.filter(({ pid, startedAt }) => known.get(pid) === startedAt || environments.get(pid)?.includes(marker)),
  );
  // A member's parent, or a process in its group, counts as the agent's if its environment is hidden or cleared, so
  // that `TREE_VARIABLE` cannot be checked. One whose ordinary environment lacks this tree's value may be a build
  // daemon that ran a job for the agent. Until the agent's PID is recorded, the process must also have started after
  // the one that spawns the agent, or it could be that one's parent.
  const mayHideMarker = ({ pid, startedAt }: IProcessEntry): boolean =>
    pid !== INIT_PID && (tree.pid !== null || startedAt > tree.startedAt) && isConcealed(environments.get(pid));
  for (const member of members) {
    known.set(member.pid, member.startedAt);
    for (const entry of candidates) {
      const isBelow = entry.parentPid === member.pid || entry.groupId === member.pid;
      const isParentOrSibling = entry.pid === member.parentPid || entry.groupId === member.groupId;
      if (isBelow || (isParentOrSibling && mayHideMarker(entry))) members.add(entry);
    }
  }
  return [...members];
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // The process has ended by itself, or we may not signal it, in which case it is later reported as still running.
  }
}

/**
 * Ends the processes that `find` gives, until it gives none, and says whether they are all gone. SIGTERM comes first,
 * since the CLIs save their sessions on it. The kernel announces only a child's exit, so the rest is checked at intervals.
 */
async function endProcesses(find: () => IProcessEntry[]): Promise<boolean> {
  const asked = new Set<number>();
  const deadline = new AwakeTimer(TERMINATE_GRACE_MS + KILL_GRACE_MS);
  try {
    for (let interval = 5; ; interval = Math.min(interval * 2, MAX_CHECK_INTERVAL_MS)) {
      const members = find();
      if (members.length === 0) return true;
      if (deadline.remainingMs === 0) return false;
      for (const { pid } of members) {
        if (deadline.remainingMs < KILL_GRACE_MS) signal(pid, 'SIGKILL');
        else if (!asked.has(pid)) signal(pid, 'SIGTERM');
        asked.add(pid);
      }
      await delay(interval);
    }
  } finally {
    deadline.clear();
  }
}

/** Ends a tree's root and everything that it started, and says whether they are all gone. */
export async function endProcessTree(tree: IProcessTree): Promise<boolean> {
  if (tree.bootId !== bootId()) return true;
  const known = new Map<number, number>(tree.pid === null ? [] : [[tree.pid, tree.startedAt]]);
  return endProcesses(() => findMembers(tree, known));
}

/** Ends the members of a tree that began at this `processClock` time or later, and no longer descend from its root. */
export function endDetachedMembers(tree: IProcessTree, since: number): Promise<boolean> {
  const known = new Map<number, number>(tree.pid === null ? [] : [[tree.pid, tree.startedAt]]);
  return endProcesses((): IProcessEntry[] => {
    const members = new Map(findMembers(tree, known).map((entry) => [entry.pid, entry]));
    const topOf = (entry: IProcessEntry): IProcessEntry => {
      const parent = members.get(entry.parentPid);
      return parent ? topOf(parent) : entry;
    };
    return [...members.values()].filter((entry) => topOf(entry).pid !== tree.pid && topOf(entry).startedAt >= since);
  });
}

/** Ends the processes, started since this one was, whose environment has one of these `NAME=VALUE` entries. */
export function endProcessesMarked(entries: readonly string[]): Promise<boolean> {
  const ownStart = findProcess(process.pid)?.startedAt ?? 0;
  return endProcesses((): IProcessEntry[] => {
    const candidates = listProcesses().filter(({ pid, startedAt }) => startedAt >= ownStart && pid !== process.pid);
    const environments = readEnvironments(candidates);
    return candidates.filter(({ pid }) => entries.some((entry) => environments.get(pid)?.includes(entry)));
  });
}
