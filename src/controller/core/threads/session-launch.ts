// The two steps that open a provider's session for a thread: `prepareLaunch` and `launchSession`. Only the second
// counts against the provider's deadline.

import { HqError } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { NativeIdSchema } from '../../contracts/primitives.ts';
import type { IAgentProvider, IProviderSession, IProviderSessionEvents } from '../../providers/port.ts';
import type { IEffectOf } from './ledger/effects.ts';
import type { IActionServices } from './services.ts';

export interface ILaunch {
  effect: IEffectOf<'open'>;
  services: IActionServices;
  env: IEnvironment;
  events: IProviderSessionEvents;
  /** Aborts when the opening is given up. */
  signal: AbortSignal;
}

/**
 * Does the work that must precede the agent's start and can take long, such as checking out a large worktree or waiting
 * for a CLI to index its sessions.
 */
export async function prepareLaunch({ effect, services, env, signal }: ILaunch): Promise<IAgentProvider> {
  const { request, place, account } = effect;
  const { registry, threadEnvironments } = services;
  const { files } = services.hooks();
  threadEnvironments.requireAccount(effect.provider, account, env);
  await registry.environments.as(env, () => files.open(place, request.nativeId === null, signal));
  const provider = await registry.environments.as(env, () => registry.get(effect.provider));
  await provider.getReady?.(signal);
  return provider;
}

/** Opens the session, and closes it again if it is not the one that was asked for. */
export async function launchSession(provider: IAgentProvider, launch: ILaunch): Promise<IProviderSession> {
  const { effect, services, env, events, signal } = launch;
  const { threadId, actionId, request } = effect;
  signal.throwIfAborted();
  const hiddenPaths = effect.hidesHistory ? services.registry.historyPaths(env) : [];
  const native = await services.registry.environments.as(env, () =>
    provider.openSession({ ...request, env, hiddenPaths }, events, { requestId: actionId, signal }),
  );
  services.threadEnvironments.remember(threadId, env);
  const wantedId = native.isReplacement && !request.hasHistory ? null : request.nativeId;
  const isAskedFor = (wantedId ?? native.nativeId) === native.nativeId && native.nativeId !== request.forkOf;
  const isRightCopy = !request.forkOf || (native.lineage?.forkedFromId ?? request.forkOf) === request.forkOf;
  if (NativeIdSchema.safeParse(native.nativeId).success && isAskedFor && isRightCopy) return native;
  await native.close();
  throw new HqError(
    'JG_AGENT_HQ_PROVIDER_FAILED',
    `The ${effect.provider} provider opened a session other than the one asked for.`,
  );
}

/**
 * Appends a CLI's last output to a timeout error, since a CLI that hangs as it starts may have printed why. The output
 * is taken from `error`, with which the CLI was ended.
 */
export function withLastWords(timeout: HqError, error: unknown): HqError {
  const words = error instanceof HqError ? error.message.match(/It said: .*/s)?.[0] : undefined;
  return words ? new HqError(timeout.code, `${timeout.message} ${words}`) : timeout;
}
