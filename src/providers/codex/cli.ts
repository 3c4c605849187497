import type { INativeCli } from '../native-cli.ts';

export const CODEX: INativeCli = { name: 'codex', npmPackage: '@openai/codex', signInCommand: 'codex login' };
