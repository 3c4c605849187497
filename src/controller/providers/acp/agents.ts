import { findExecutable, type IEnvironment } from '../../../shared/node/environment.ts';
import type { IAgentProvider, IAgentProviderFactory, IProviderContext } from '../port.ts';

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

const KNOWN_AGENTS: readonly INamedAgent[] = [
  { name: 'opencode', command: 'opencode', args: ['acp'], installAdvice: 'Install it (npm install -g opencode-ai).' },
  {
    name: 'gemini',
    command: 'gemini',
    args: ['--acp'],
    installAdvice: 'Install it (npm install -g @google/gemini-cli).',
  },
];

/** An ACP agent can use any model's service, so these are the variables of the common ones. */
const ACCOUNT_VARIABLE =
  /^(HOME|GOOGLE_(CLOUD_PROJECT|APPLICATION_CREDENTIALS|GEMINI_BASE_URL)|(ANTHROPIC|OPENAI|GEMINI|GOOGLE|OPENROUTER|DASHSCOPE|DEEPSEEK)_(API_KEY|BASE_URL))$/;

function factoryOf(agent: INamedAgent): IAgentProviderFactory {
  return {
    id: agent.name,
    accountVariables: (env: IEnvironment): string[] => Object.keys(env).filter((name) => ACCOUNT_VARIABLE.test(name)),
    // The SDK takes a tenth of a second to load, which only those who use it should pay.
    create: async (context: IProviderContext): Promise<IAgentProvider> =>
      new (await import('./provider.ts')).AcpProvider(agent, context),
  };
}

/** `takenIds` are those of the host's own providers, which a known agent gives way to. */
export function acpFactories({ acpAgents = {} }: IAcpOptions, takenIds: readonly string[]): IAgentProviderFactory[] {
  const known = KNOWN_AGENTS.filter(({ name }) => !Object.hasOwn(acpAgents, name) && !takenIds.includes(name));
  const installAdvice = 'Correct its command, and restart the controller.';
  return [
    ...known.map((agent) => ({
      ...factoryOf(agent),
      isInstalled: (env: IEnvironment): boolean => findExecutable(agent.command, env) !== undefined,
    })),
    ...Object.entries(acpAgents).map(([name, agent]) => factoryOf({ ...agent, name, installAdvice })),
  ];
}
