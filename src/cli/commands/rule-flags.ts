import type { IFlag } from '../framework/command.ts';

export function ruleFlags(scope: string): Record<string, IFlag> {
  const flag = { type: 'string', valueHint: 'rule', isRepeatable: true } as const;
  return {
    allow: { ...flag, description: `Approve what matches command:GLOB, file:GLOB or tool:GLOB, ${scope}` },
    deny: { ...flag, description: `Decline what matches, ${scope}. It beats --allow` },
  };
}
