// In a folder that it does not trust, Gemini CLI drops GEMINI.md, MCP servers and its other modes. It goes by the path
// alone, so a worktree would not share the trust of the checkout that it was made from.

import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { isInside } from '../../../shared/node/files.ts';

const TrustedFoldersSchema = z.record(z.string(), z.enum(['TRUST_FOLDER', 'TRUST_PARENT', 'DO_NOT_TRUST']));

/** The main checkout of the linked worktree that a folder is in. */
function mainCheckoutOf(folder: string): string | undefined {
  const link = join(folder, '.git');
  const stats = statSync(link, { throwIfNoEntry: false });
  if (!stats) return folder === dirname(folder) ? undefined : mainCheckoutOf(dirname(folder));
  const checkout = stats.isFile() && readFileSync(link, 'utf8').match(/^gitdir: (.+)\/\.git\/worktrees\/[^/]+$/m)?.[1];
  return checkout ? resolve(folder, checkout) : undefined;
}

/**
 * The trust level that Gemini CLI gives a folder: that of the longest path in its list of trusted folders that covers
 * the folder.
 */
function trustLevelOf(folder: string, entries: Record<string, string>): string | undefined {
  const covering = Object.entries(entries).filter(([path, level]) =>
    isInside(level === 'TRUST_PARENT' ? dirname(path) : path, folder),
  );
  return covering.sort(([a], [b]) => b.length - a.length)[0]?.[1];
}

/**
 * The environment variable that makes Gemini CLI trust a worktree. It is returned only if the person trusts the main
 * checkout and no entry of their list covers the worktree.
 */
export function inheritedTrust(cwd: string, env: IEnvironment): IEnvironment {
  const home = env.GEMINI_CLI_HOME || env.HOME || homedir();
  try {
    const checkout = mainCheckoutOf(cwd);
    const path = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(home, '.gemini', 'trustedFolders.json');
    const entries = checkout ? TrustedFoldersSchema.parse(JSON.parse(readFileSync(path, 'utf8'))) : {};
    const isTrusted = checkout && trustLevelOf(checkout, entries)?.startsWith('TRUST') && !trustLevelOf(cwd, entries);
    return isTrusted ? { GEMINI_CLI_TRUST_WORKSPACE: 'true' } : {};
  } catch {
    // If the list of trusted folders cannot be read, no trust is passed on.
    return {};
  }
}
