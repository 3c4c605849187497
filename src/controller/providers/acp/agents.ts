/** How to start an agent that speaks the Agent Client Protocol on its standard streams. */
export interface IAcpAgent {
  /** A name on PATH, or a path. No shell runs it. */
  command: string;
  args?: readonly string[] | undefined;
  /** Added to the controller's environment. */
  env?: Readonly<Record<string, string>> | undefined;
  /** The ID of one of the agent's `authMethods`, with which to sign in when it asks for that. */
  authMethod?: string | undefined;
}

export interface IAcpOptions {
  /** By provider ID. `gemini` and `opencode` are there already, and may be replaced. */
  acpAgents?: Readonly<Record<string, IAcpAgent>> | undefined;
}

export interface INamedAgent extends IAcpAgent {
  name: string;
  /** What to do when the command is not there. */
  installAdvice: string;
}

export const KNOWN_AGENTS: readonly INamedAgent[] = [
  { name: 'opencode', command: 'opencode', args: ['acp'], installAdvice: 'Install it (npm install -g opencode-ai).' },
  {
    name: 'gemini',
    command: 'gemini',
    args: ['--acp'],
    installAdvice: 'Install it (npm install -g @google/gemini-cli).',
  },
];
