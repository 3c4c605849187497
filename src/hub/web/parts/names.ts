// Display names for agent programs, roles and this browser.

import type { IHubRole } from '../../contracts/index.ts';
import { t } from '../state/language.ts';

const HARNESS_NAMES: Partial<Record<string, string>> = {
  'claude-code': 'Claude Code',
  codex: 'Codex',
  gemini: 'Gemini',
};

export function harnessName(harness: string): string {
  return (Object.hasOwn(HARNESS_NAMES, harness) && HARNESS_NAMES[harness]) || harness;
}

export function roleName(role: IHubRole): string {
  return t(({ owner: 'Owner', participant: 'Participant', viewer: 'Viewer' } as const)[role]);
}

/** The name of this browser in the list of devices. */
export function browserName(): string {
  const { userAgent } = navigator;
  const first = (names: string[]): string | undefined => names.find((name) => userAgent.includes(name));
  const browser = first(['Firefox', 'Edg', 'Chrome', 'Safari'])?.replace('Edg', 'Edge');
  return [browser ?? 'Browser', first(['Android', 'iPhone', 'iPad', 'Mac', 'Windows', 'Linux'])]
    .filter(Boolean)
    .join(', ');
}
