// Where named accounts are kept. Each is a folder of the user's, with a home for each CLI in it, and every project sees them all.

import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { IErrorCode } from '../../shared/base/errors.ts';
import { HqError } from '../../shared/base/errors.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { unlessMissing } from '../../shared/node/files.ts';
import { dataHome } from './worktree-notes.ts';

/** The name that stands for the CLIs' usual homes. */
export const DEFAULT_ACCOUNT = 'default';

/** Chooses a named account for every request of a client that has it in its environment. */
export const ACCOUNT_VARIABLE = 'JG_AGENT_HQ_ACCOUNT';

export function accountFolder(env: IEnvironment, name: string): string {
  return join(dataHome(env), 'accounts', name);
}

export function listAccounts(env: IEnvironment): string[] {
  const entries = unlessMissing(() => readdirSync(accountFolder(env, ''), { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => (entry.isDirectory() && !entry.name.startsWith('.') ? [entry.name] : [])).sort();
}

export function requireAccountFolder(
  env: IEnvironment,
  name: string,
  code: IErrorCode = 'JG_AGENT_HQ_ACCOUNT_UNAVAILABLE',
): string {
  if (existsSync(accountFolder(env, name))) return accountFolder(env, name);
  const others = listAccounts(env);
  const advice = others.length > 0 ? `There is: ${others.join(', ')}.` : `"jg-agent-hq account add ${name}" makes it.`;
  throw new HqError(code, `There is no account ${name}. ${advice}`, {
    nativeRejection: true,
  });
}
