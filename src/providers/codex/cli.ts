import type { IVersionedCli } from '../native-cli.ts';

export const CODEX: IVersionedCli = {
  name: 'codex',
  npmPackage: '@openai/codex',
  signInCommand: 'codex login',
  versionPattern: /codex-cli (\d+\.\d+\.\d+\S*)/,
  oldestVersion: '0.160.1',
};
