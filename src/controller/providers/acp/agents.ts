/** How to start an agent that speaks the Agent Client Protocol on its standard streams. */
export interface IAcpAgent {
  /** The program: a name on PATH, or a path. It is not run through a shell. */
  command: string;
  args?: readonly string[] | undefined;
  /** Variables to add to the agent's environment. */
  env?: Readonly<Record<string, string>> | undefined;
  /** The ID of one of the agent's `authMethods`, with which to sign in when it asks for that. */
  authMethod?: string | undefined;
}

export interface IAcpOptions {
  /** Further agents, by provider ID. `gemini` and `opencode` are built in, and may be replaced. */
  acpAgents?: Readonly<Record<string, IAcpAgent>> | undefined;
}

export interface INamedAgent extends IAcpAgent {
  name: string;
  /** What to tell the person when the command is not found. */
  installAdvice: string;
  /** The files from which it reads instructions, besides those that Claude Code and Codex read. */
  instructionFiles?: readonly string[];
}

export const KNOWN_AGENTS: readonly INamedAgent[] = [
  { name: 'opencode', command: 'opencode', args: ['acp'], installAdvice: 'Install it (npm install -g opencode-ai).' },
  {
    name: 'gemini',
    command: 'gemini',
    args: ['--acp'],
    instructionFiles: ['GEMINI.md'],
    installAdvice: 'Install it (npm install -g @google/gemini-cli).',
  },
];
