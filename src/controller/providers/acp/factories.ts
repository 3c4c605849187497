import type { IEnvironment } from '../../../shared/node/environment.ts';
import { findExecutable } from '../../../shared/node/environment.ts';
import type { IAgentProvider, IAgentProviderFactory } from '../port.ts';
import type { IProviderContext } from '../port-context.ts';
import type { IAcpOptions, INamedAgent } from './agents.ts';
import { KNOWN_AGENTS } from './agents.ts';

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

/**
 * The factories of all ACP agents. `takenIds` are the IDs of the host's own providers, which replace a built-in agent
 * of that name.
 */
export function acpFactories({ acpAgents = {} }: IAcpOptions, takenIds: readonly string[]): IAgentProviderFactory[] {
  const known = KNOWN_AGENTS.filter(({ name }) => !Object.hasOwn(acpAgents, name) && !takenIds.includes(name));
  const installAdvice = 'Correct its command, and restart the controller.';
  return [
    ...known.map((agent) => ({
      ...factoryOf(agent),
      instructionFiles: agent.instructionFiles ?? [],
      isInstalled: (env: IEnvironment): boolean => findExecutable(agent.command, env) !== undefined,
    })),
    ...Object.entries(acpAgents).map(([name, agent]) => factoryOf({ ...agent, name, installAdvice })),
  ];
}
