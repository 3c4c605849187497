/**
 * The name of the first field of a command that would run a program or change what an agent's CLI does: `env`,
 * `mcpServers` or `tools`. Only a caller who could run any command may send those.
 */
export function findPrivilegedSetup(command: object): string | undefined {
  const given = command as Record<string, object | undefined>;
  return ['env', 'mcpServers', 'tools'].find((field) => given[field] !== undefined);
}
