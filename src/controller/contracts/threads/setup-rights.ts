/**
 * The name of the first field of a command that would run a program or change what an agent's CLI does: `env`,
 * `mcpServers`, `tools`, `isMetered`, `check` or `shellCommand`. Only a caller who could run any command may send those.
 */
export function findPrivilegedSetup(command: object): string | undefined {
  const given = command as Record<string, object | undefined>;
  return ['env', 'mcpServers', 'tools', 'isMetered', 'check', 'shellCommand'].find(
    (field) => given[field] !== undefined,
  );
}

/** Whether a permission mode or a sandbox is the strictest of its kind, and so adds no right. */
export function isStrictestSetting(value: unknown): boolean {
  return value === 'plan' || value === 'read-only';
}
