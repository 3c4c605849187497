import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

export interface IProcessEntry {
  pid: number;
  parentPid: number;
  groupId: number;
  /**
   * The start time, which is comparable within one boot. With the PID, it tells a process from a later one that reuses
   * the number.
   */
  startedAt: number;
}

export const INIT_PID = 1;

const HAS_PROC = process.platform === 'linux';
const TICKS_A_SECOND = 100;

/** Reads a file under /proc. Empty when it cannot be read, or the system has no /proc. */
export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'latin1');
  } catch {
    // The process has gone, or is not ours to inspect.
    return '';
  }
}

function ps(...args: string[]): string {
  try {
    return execFileSync('/bin/ps', args, { encoding: 'latin1', env: { LC_ALL: 'C', TZ: 'UTC' }, maxBuffer: 2 ** 26 });
  } catch (error) {
    // `ps -p` exits 1 when there is no such process.
    if (args.includes('-p')) return '';
    throw error;
  }
}

function fromProc(pid: number): IProcessEntry[] {
  const stat = readProc(`${pid}/stat`);
  const fields = stat.slice(stat.lastIndexOf(') ') + 2).split(' ');
  if (stat === '' || fields[0] === 'Z' || fields[0] === 'X') return [];
  return [{ pid, parentPid: Number(fields[1]), groupId: Number(fields[2]), startedAt: Number(fields[19]) }];
}

function fromPs(...selection: string[]): IProcessEntry[] {
  return ps(...selection, '-o', 'pid=,ppid=,pgid=,stat=,lstart=')
    .split('\n')
    .flatMap((line: string): IProcessEntry[] => {
      const [pid, parentPid, groupId, state, ...start] = line.trim().split(/\s+/);
      if (!state || state.startsWith('Z')) return [];
      const startedAt = Date.parse(`${start.join(' ')} UTC`);
      return [{ pid: Number(pid), parentPid: Number(parentPid), groupId: Number(groupId), startedAt }];
    });
}

/** The live process with this PID. A zombie counts as gone. */
export function findProcess(pid: number): IProcessEntry | undefined {
  return (HAS_PROC ? fromProc(pid) : fromPs('-p', String(pid)))[0];
}

/** A live process and its ancestors, nearest first. */
export function ancestryOf(pid: number): IProcessEntry[] {
  // Without /proc, each look costs a run of `ps`.
  const table = HAS_PROC ? undefined : listProcesses();
  const find = (id: number): IProcessEntry | undefined =>
    table ? table.find((each) => each.pid === id) : findProcess(id);
  const ancestry: IProcessEntry[] = [];
  for (let entry = find(pid); entry; entry = entry.parentPid > 0 ? find(entry.parentPid) : undefined)
    ancestry.push(entry);
  return ancestry;
}

export function listProcesses(): IProcessEntry[] {
  if (!HAS_PROC) return fromPs('-A');
  return readdirSync('/proc').flatMap((name: string) => (/^\d+$/.test(name) ? fromProc(Number(name)) : []));
}

/** The present time, in the unit of `startedAt`, and rounded down in the same way. */
export function processClock(): number {
  return HAS_PROC
    ? Math.floor(Number.parseFloat(readProc('uptime')) * TICKS_A_SECOND)
    : Date.now() - (Date.now() % 1000);
}

/**
 * Identifies this boot of the machine. Linux counts start times from boot, so they can be compared only within one.
 * Elsewhere they are absolute, and this is empty.
 */
export function bootId(): string {
  return HAS_PROC ? readProc('sys/kernel/random/boot_id').trim() : '';
}

/** The environment that each of these processes started with, as text to search. It is empty where the system hides it. */
export function readEnvironments(processes: readonly IProcessEntry[]): Map<number, string> {
  if (HAS_PROC) return new Map(processes.map(({ pid }) => [pid, readProc(`${pid}/environ`)]));
  if (processes.length === 0) return new Map();
  // `ps` prints the arguments too, and spells out any line feed in them.
  const lines = ps('-A', '-Eww', '-o', 'pid=,command=').split('\n');
  return new Map(lines.map((line: string) => [Number.parseInt(line, 10), line]));
}

/**
 * Whether a process's environment is hidden or was cleared, so that the lack of one of our variables in it proves
 * nothing. macOS hides those of its own programs, such as /bin/zsh and /bin/bash. Any ordinary environment has HOME.
 */
export function isConcealed(environment: string = ''): boolean {
  return !/(?:^|[\0 ])HOME=/.test(environment);
}

/** Whether a process has been stopped, as by Ctrl-Z or SIGSTOP. Known only on Linux. */
export function isSuspended(pid: number): boolean {
  return /\) [Tt] [^)]*$/.test(readProc(`${pid}/stat`));
}
