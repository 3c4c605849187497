import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isInside } from '../../shared/node/files.ts';

/** What a CLI's sandbox is to hide: the state root or, for a workspace that lies in it, all else that is there. */
export function hiddenPaths(stateRoot: string, workspaceRoot: string): string[] {
  if (!isInside(stateRoot, workspaceRoot)) return [stateRoot];
  return readdirSync(stateRoot)
    .map((name) => join(stateRoot, name))
    .filter((path) => !isInside(path, workspaceRoot));
}
