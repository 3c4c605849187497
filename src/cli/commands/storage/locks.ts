import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { basename } from 'node:path';
import { isatty } from 'node:tty';
import type { IMachineLock } from '../../../controller/contracts/storage/storage.ts';
import { acquireMachineLock, listMachineLocks, lockName } from '../../../controller/entries/locks.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { ago } from '../../../shared/base/time.ts';
import { systemCode } from '../../../shared/node/files.ts';
import {
  type IInvocation,
  oneLine,
  printError,
  printNote,
  printResult,
  printText,
  STOP_SIGNALS,
  wantsJson,
} from '../../framework/index.ts';
import { table } from '../../terminal/index.ts';

const LABEL_WIDTH = 200;

export async function list(invocation: IInvocation): Promise<undefined> {
  const result = listMachineLocks(process.env);
  if (wantsJson(invocation) || result.data.length === 0)
    return printResult(invocation, 'locks', result, () => 'No lock is held.');
  const rows = result.data.map(({ name, owner, liveness }) => ({
    name,
    pid: owner?.pid,
    liveness,
    since: owner && ago(owner.createdAt),
    command: owner?.command,
  }));
  return printText(`${table(rows, 0)}\n`);
}

function noteWait({ name, path, owner }: IMachineLock): void {
  const holder = owner
    ? `process ${owner.pid} (${oneLine(owner.command, LABEL_WIDTH)})`
    : `whoever wrote ${path}, which cannot be read`;
  printNote(`Waiting for the lock ${name}, which is held by ${holder}.`);
}

/** The file descriptors that the command inherits: the standard three, and those that the shell opened for `<(...)`. */
function descriptorsFor(args: string[]): (number | 'ignore')[] {
  const named = args.flatMap((arg) => (existsSync(arg) && arg.match(/^\/dev\/fd\/(\d+)$/)?.[1]) || []).map(Number);
  return Array.from({ length: Math.max(2, ...named) + 1 }, (_, fd) => (fd <= 2 || named.includes(fd) ? fd : 'ignore'));
}

/** Runs the command under the lock, and returns its exit status as a shell would. */
export async function withLock(
  invocation: IInvocation<{ name: string; command: string[]; timeout: number | undefined; label: string | undefined }>,
): Promise<number> {
  const { name, command, timeout = Number.POSITIVE_INFINITY } = invocation.values;
  const [program = '', ...args] = command;
  if (invocation.countBeforeDashes !== 1) throw invalidRequest('Write it as: with-lock NAME -- COMMAND.');
  if (program === '') throw invalidRequest('COMMAND is empty.');
  // Only the program's name is recorded, since its arguments may hold secrets.
  const label = oneLine(invocation.values.label ?? basename(program), LABEL_WIDTH);
  const timeoutMs = timeout * 1000;
  using lock = await acquireMachineLock(lockName(name), { label, env: process.env, timeoutMs, onWait: noteWait });
  let child: ChildProcess | undefined;
  try {
    // Signals are forwarded to the command, so that the lock is held until it ends. The handlers go first, since the
    // command may run before `spawn` returns. A terminal signals the command itself, so those are not forwarded.
    for (const signal of STOP_SIGNALS)
      process.on(signal, () => signal === 'SIGHUP' || (signal === 'SIGINT' && isatty(0)) || child?.kill(signal));
    child = spawn(program, args, { stdio: descriptorsFor(args), env: { ...process.env, ...lock.variables } });
    const [status, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    if (status === null) lock.leaveToSurvivors();
    return status ?? 128 + constants.signals[signal];
  } catch (error) {
    printError(invalidRequest(`${program} could not be started (${systemCode(error)}).`).toJSON(), invocation.isJson);
    return systemCode(error) === 'ENOENT' ? 127 : 126;
  }
}
