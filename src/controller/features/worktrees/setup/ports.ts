// Gives each worktree a range of ports that no other has, whichever controller made it. A claim is a symbolic link, named
// for the range's first port, that leads to the worktree. Creating a link is atomic.

import { existsSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { HqError } from '../../../../shared/base/errors.ts';
import { systemCode, unlessMissing } from '../../../../shared/node/files.ts';
import { sha256 } from '../../../../shared/node/hash.ts';
import { PORTS_PER_WORKTREE } from '../../../contracts/worktrees/worktree-variables.ts';
import type { IWorktree } from '../../../contracts/worktrees/worktrees.ts';
import { notePathOf } from '../../../system/worktree-notes.ts';

/** The ranges lie below the ports that Linux and macOS hand out by themselves. */
const LOWEST_PORT = 20_000;
const RANGES = 1000;

function claimPathOf(worktreePath: string, first: number): string {
  return join(resolve(worktreePath, '../../../ports'), String(first));
}

function isTaken(port: number): Promise<boolean> {
  return new Promise((settle): void => {
    const server = createServer().on('error', (error) => settle(systemCode(error) === 'EADDRINUSE'));
    server.listen(port, '127.0.0.1', () => server.close(() => settle(false)));
  });
}

/** Claims a range, unless a worktree that still exists has it. */
function claim(worktreePath: string, first: number): boolean {
  const link = claimPathOf(worktreePath, first);
  const holder = unlessMissing(() => readlinkSync(link));
  if (holder === worktreePath) return true;
  if (holder && !existsSync(holder) && !existsSync(notePathOf(holder))) rmSync(link, { force: true });
  try {
    mkdirSync(resolve(link, '..'), { recursive: true, mode: 0o700 });
    symlinkSync(worktreePath, link);
    return true;
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return false;
    throw error;
  }
}

/** Returns the first port of the worktree's range. One that it has is kept, and a new one has no port in use. */
export async function claimPorts({ path, ports }: IWorktree): Promise<number> {
  if (ports && claim(path, ports.first)) return ports.first;
  const start = Number.parseInt(sha256(path).slice(0, 6), 16);
  for (let attempt = 0; attempt < RANGES; attempt++) {
    const first = LOWEST_PORT + ((start + attempt) % RANGES) * PORTS_PER_WORKTREE;
    if (!claim(path, first)) continue;
    const taken = await Promise.all(
      Array.from({ length: PORTS_PER_WORKTREE }, (_each, index) => isTaken(first + index)),
    );
    if (!taken.includes(true)) return first;
    rmSync(claimPathOf(path, first));
  }
  throw new HqError(
    'JG_AGENT_HQ_BUSY',
    `All ${RANGES} ranges of ports are taken. Remove some worktrees, as "worktree prune" does.`,
  );
}

export function releasePorts({ path, ports }: IWorktree): void {
  const link = ports && claimPathOf(path, ports.first);
  if (link && unlessMissing(() => readlinkSync(link)) === path) rmSync(link);
}
