import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IVersionedCli } from '../native-cli.ts';

export const CODEX: IVersionedCli = {
  name: 'codex',
  npmPackage: '@openai/codex',
  signInCommand: 'codex login',
  versionPattern: /codex-cli (\d+\.\d+\.\d+\S*)/,
  oldestVersion: '0.160.1',
};

export function codexHome({ CODEX_HOME, HOME }: IEnvironment): string {
  return resolve(CODEX_HOME || join(HOME || homedir(), '.codex'));
}
