import type { ITurnSettings } from '../../contracts/threads/settings.ts';
import { unsupported } from '../../providers/capabilities.ts';
import { notSent } from '../../providers/cli-errors.ts';
import type { IAgentProvider, IProviderCall, IProviderInput, IProviderSession } from '../../providers/port.ts';
import { type IFileScope, readAttachments } from './attachments.ts';
import type { IEffectOf } from './ledger/effects.ts';
import type { ICallAnswer } from './provider-call.ts';
import { authorizeWorkspace } from './workspace.ts';

/**
 * Loads a queued input's attachments for delivery. If anything on disk that was checked when the input was accepted has
 * changed since, it throws an error that marks the input as not sent.
 */
export async function loadInput(
  scope: IFileScope,
  provider: IAgentProvider,
  { text, skill, files, settings }: IEffectOf<'start-turn'>['input'],
  defaults: ITurnSettings,
): Promise<IProviderInput> {
  try {
    await authorizeWorkspace(scope.allowedRoots, scope.workspaceRoot);
    const input = {
      text,
      ...(skill && { skill }),
      files: await readAttachments(scope, files),
      settings: { ...defaults, ...settings },
    };
    await provider.validateInput?.(input);
    return input;
  } catch (error) {
    throw notSent(error);
  }
}

/** Makes a session call that needs no preparation: a rename, an MCP sign-in or a session control. */
export async function sendCommand(
  provider: string,
  native: IProviderSession,
  { command }: IEffectOf<'session-call'>,
  call: IProviderCall,
): Promise<ICallAnswer> {
  const missing = (): Promise<never> => Promise.reject(unsupported(provider, command.kind));
  switch (command.kind) {
    case 'thread-rename':
      await native.rename?.(command.name, call);
      return undefined;
    case 'mcp-login':
      return { login: await (native.mcpLogin?.(command.serverName, call) ?? missing()) };
    default: {
      const { controlState, error } = await (native.control?.(command, call) ?? missing());
      return {
        controlState,
        failure: error?.toJSON(),
        revertedTurnId: command.kind === 'thread-revert' ? command.beforeTurnId : undefined,
      };
    }
  }
}
