import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IVersionedCli } from '../native-cli.ts';

export const CLAUDE: IVersionedCli = {
  name: 'claude',
  npmPackage: '@anthropic-ai/claude-code',
  signInCommand: 'claude auth login',
  // The major version is matched as one digit, since a wrapper's own version number can come right before it.
  versionPattern: /(\d\.\d+\.\d+(?:-[\w.]+)?) \(Claude Code\)/,
  oldestVersion: '2.1.281',
};

/**
 * The flag for a command that concerns no workspace. The command starts in the project, whose settings could otherwise
 * make it run a program.
 */
export const USER_SETTINGS_ONLY = '--setting-sources=user';

/** The path of a named folder in Claude Code's configuration directory. */
export function claudeDirectory({ CLAUDE_CONFIG_DIR, HOME }: IEnvironment, name: string): string {
  return resolve(CLAUDE_CONFIG_DIR || join(HOME || homedir(), '.claude'), name);
}

const ACCOUNT_VARIABLE =
  /^(CLAUDE_CONFIG_DIR|CLAUDE_CODE_(OAUTH_TOKEN|USE_(BEDROCK|VERTEX|FOUNDRY))|ANTHROPIC_(API_KEY|AUTH_TOKEN|CUSTOM_HEADERS|\w*BASE_URL|VERTEX_PROJECT_ID|FOUNDRY_\w+))$/;

/**
 * The names of the variables that choose Claude Code's account. The AWS and Google Cloud variables count only when the
 * model runs in that cloud.
 */
export function claudeAccountVariables(env: IEnvironment): string[] {
  return [
    ...Object.keys(env).filter((name) => ACCOUNT_VARIABLE.test(name)),
    ...(env.CLAUDE_CONFIG_DIR ? [] : ['HOME']),
    ...(env.CLAUDE_CODE_USE_BEDROCK ? ['AWS_PROFILE', 'AWS_ACCESS_KEY_ID', 'AWS_BEARER_TOKEN_BEDROCK'] : []),
    ...(env.CLAUDE_CODE_USE_VERTEX ? ['GOOGLE_APPLICATION_CREDENTIALS'] : []),
  ];
}
