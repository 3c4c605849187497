import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { IEnvironment } from '../../platform/environment.ts';
import type { INativeCli } from '../native-cli.ts';

export const CLAUDE: INativeCli = {
  name: 'claude',
  npmPackage: '@anthropic-ai/claude-code',
  signInCommand: 'claude auth login',
};

/** A folder of the CLI's own. */
export function claudeDirectory({ CLAUDE_CONFIG_DIR, HOME }: IEnvironment, name: string): string {
  return resolve(CLAUDE_CONFIG_DIR || join(HOME || homedir(), '.claude'), name);
}
