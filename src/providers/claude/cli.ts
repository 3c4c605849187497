import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { IEnvironment } from '../../platform/environment.ts';
import type { IVersionedCli } from '../native-cli.ts';

export const CLAUDE: IVersionedCli = {
  name: 'claude',
  npmPackage: '@anthropic-ai/claude-code',
  signInCommand: 'claude auth login',
  // One digit, since a wrapper's own version number can come right before it.
  versionPattern: /(\d\.\d+\.\d+(?:-[\w.]+)?) \(Claude Code\)/,
  oldestVersion: '2.1.281',
};

/** A folder of the CLI's own. */
export function claudeDirectory({ CLAUDE_CONFIG_DIR, HOME }: IEnvironment, name: string): string {
  return resolve(CLAUDE_CONFIG_DIR || join(HOME || homedir(), '.claude'), name);
}
