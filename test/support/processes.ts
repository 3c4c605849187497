import { execFileSync, spawn } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Runs what follows it in a session of its own, and returns at once. macOS has no `setsid`. */
export const DETACHED = `perl -MPOSIX -e 'fork and exit; setsid; exec @ARGV' --`;

/** Throws if there is no such process, since a signal to PID 0 would reach the whole test run. */
function newestProcessWith(argument) {
  return Number(execFileSync('pgrep', ['-n', '-f', argument]));
}

/**
 * A shell command for an agent to run, whose start and end can be awaited: it holds a named pipe open for as long as
 * it lives. `prefix` goes before it, such as `DETACHED`.
 */
export function longCommand({ root }, prefix = '') {
  const pipe = join(root, `pipe-${randomUUID()}`);
  execFileSync('mkfifo', [pipe]);
  const reader = spawn('cat', [pipe], { stdio: ['ignore', 'pipe', 'ignore'] });
  // Inside Codex's sandbox a process has another ID than the one we see, so it is found by this argument.
  const seconds = `120.${randomInt(1e11, 1e12)}`;
  return {
    command: `${prefix} sh -c 'exec 3>${pipe}; echo >&3; exec sleep ${seconds}'`.trim(),
    started: once(reader.stdout, 'data').then(() => newestProcessWith(seconds)),
    ended: once(reader, 'exit'),
  };
}

export function isAlive(pid) {
  const { stdout } = Bun.spawnSync(['ps', '-o', 'stat=', '-p', String(pid)]);
  return /^[^Z]/.test(stdout.toString().trim());
}

/** The agent processes that a controller has recorded as its own. */
export function agentPids({ stateRoot }, program = '') {
  const directory = join(stateRoot, 'processes');
  return readdirSync(directory)
    .map((name) => JSON.parse(readFileSync(join(directory, name), 'utf8')).pid)
    .filter((pid) => Bun.spawnSync(['ps', '-o', 'args=', '-p', String(pid)]).stdout.includes(program));
}
