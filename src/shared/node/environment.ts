import { createHash } from 'node:crypto';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve } from 'node:path';

export type IEnvironment = Readonly<Record<string, string | undefined>>;

const ACCOUNT_VARIABLE =
  /^(ANTHROPIC_|OPENAI_|CLAUDE_CONFIG_DIR$|CLAUDE_CODE_(USE_|OAUTH_TOKEN$)|CODEX_(HOME|API_KEY)$)/;

/**
 * A salted hash of the variables that choose a provider's account, so that two environments can be compared without
 * storing their values.
 */
export function accountFingerprint(env: IEnvironment, salt: string): string {
  const entries = Object.entries(env).filter(([name, value]) => value && ACCOUNT_VARIABLE.test(name));
  return createHash('sha256')
    .update(JSON.stringify([salt, entries.sort()]))
    .digest('hex');
}

function isExecutableFile(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Finds a program by path, or by name on PATH. Relative PATH entries are skipped: a workspace must not supply one. */
export function findExecutable(command: string, env: IEnvironment): string | undefined {
  if (command.includes('/')) return [resolve(command)].find(isExecutableFile);
  const directories = (env.PATH ?? '').split(delimiter).filter(isAbsolute);
  return directories.map((directory: string) => join(directory, command)).find(isExecutableFile);
}
