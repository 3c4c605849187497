import type { IEnvironment } from '../../../shared/node/environment.ts';
import { Git, gitRefusal } from './git.ts';

/** Git versions, encoded as `major * 1000 + minor`. */
const LEAST_VERSION = 2034;
const LEAST_FOR_DIVERGED_MERGES = 2038;

export interface IGitCheck {
  /** Null when Git cannot be run. */
  version: string | null;
  /** Whether threads can have worktrees and checkpoints. */
  isUsable: boolean;
  /** What does not work with this Git, and what to do about it. */
  problem: string | null;
}

async function inspect(git: Git): Promise<IGitCheck> {
  let printed: string;
  try {
    printed = await git.at('/').text(['version']);
  } catch (error) {
    return { version: null, isUsable: false, problem: (error as Error).message };
  }
  const [version = printed, major, minor] = printed.match(/(\d+)\.(\d+)\S*/) ?? [];
  const rank = Number(major) * 1000 + Number(minor);
  if (rank >= LEAST_FOR_DIVERGED_MERGES) return { version, isUsable: true, problem: null };
  const isUsable = rank >= LEAST_VERSION;
  const need = isUsable
    ? 'A merge of branches that have diverged needs Git 2.38'
    : 'Worktrees and checkpoints need Git 2.34';
  return { version, isUsable, problem: `${need} or later, and this is ${version}. Install a newer one.` };
}

/** Reports whether the Git on this environment's PATH is recent enough. It never rejects. */
export function checkGit(env: IEnvironment): Promise<IGitCheck> {
  return inspect(Git.in('/', env));
}

export async function requireUsableGit(git: Git): Promise<void> {
  const { isUsable, problem } = await inspect(git);
  if (!isUsable) throw gitRefusal(problem ?? '');
}
