import type { INativeCli } from '../native-cli.ts';

export const CLAUDE: INativeCli = {
  name: 'claude',
  npmPackage: '@anthropic-ai/claude-code',
  signInCommand: 'claude auth login',
};
