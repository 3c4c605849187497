import type { IWorktree } from './worktrees.ts';

export const PORTS_PER_WORKTREE = 10;

/** The variables that a worktree's agent, and every command that is run in it, gets. */
export function worktreeVariables({ path, repositoryRoot, ports }: IWorktree): Record<string, string> {
  const places = { JG_AGENT_HQ_WORKTREE: path, JG_AGENT_HQ_CHECKOUT: repositoryRoot };
  if (!ports) return places;
  const named = Object.fromEntries(ports.variables.map((name, index) => [name, String(ports.first + index)]));
  return {
    ...named,
    ...places,
    JG_AGENT_HQ_FIRST_PORT: String(ports.first),
    JG_AGENT_HQ_LAST_PORT: String(ports.last),
  };
}
