// The two steps that open a provider's session for a thread: `prepareLaunch` and `launchSession`. Only the second
// counts against the provider's deadline.

import { HqError } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { NativeIdSchema } from '../../contracts/primitives.ts';
import { NativeLineageSchema } from '../../contracts/threads/threads.ts';
import type { IAgentProvider, IProviderSession, IProviderSessionEvents } from '../../providers/port.ts';
import type { IEffectOf } from './ledger/effects.ts';
import type { IEvidenceOf } from './ledger/evidence-types.ts';
import type { IActionServices } from './services.ts';
import { type ISessionSetup, readSessionSetup } from './session-setup.ts';

export interface ILaunch {
  effect: IEffectOf<'open'>;
  services: IActionServices;
  /** The environment of whoever opens the thread, without the thread's own variables. */
  env: IEnvironment;
  events: IProviderSessionEvents;
  /** Aborts when the opening is given up. */
  signal: AbortSignal;
}

export interface IPreparedLaunch {
  provider: IAgentProvider;
  setup: ISessionSetup;
  worktreeEnv: Record<string, string>;
}

/** The record without the entries that the thread's own variables replace. */
export function withoutOwn<Values extends IEnvironment>(values: Values, { env }: ISessionSetup): Values {
  return Object.fromEntries(Object.entries(values).filter(([name]) => !Object.hasOwn(env, name))) as Values;
}

/**
 * Does the work that must precede the agent's start and can take long, such as checking out a large worktree or waiting
 * for a CLI to index its sessions.
 */
export async function prepareLaunch({ effect, services, env, signal }: ILaunch): Promise<IPreparedLaunch> {
  const { threadId, request, place, account } = effect;
  const { registry, threadEnvironments } = services;
  const { files } = services.hooks();
  const setup = await readSessionSetup(services, threadId);
  threadEnvironments.requireAccount(effect.provider, account && withoutOwn(account, setup), withoutOwn(env, setup));
  const isNew = request.nativeId === null && !place.isHandedOff;
  const worktreeEnv = await registry.environments.as(env, () => files.open(place, isNew, signal));
  const provider = await registry.environments.as(env, () => registry.get(effect.provider));
  await provider.getReady?.(signal);
  return { provider, setup, worktreeEnv };
}

/** Opens the session, and closes it again if it is not the one that was asked for. */
export async function launchSession(
  { provider, setup, worktreeEnv }: IPreparedLaunch,
  launch: ILaunch,
): Promise<IProviderSession> {
  const { effect, services, events, signal } = launch;
  const { threadId, actionId, request } = effect;
  const { mcpServers, tools } = setup;
  signal.throwIfAborted();
  const env = { ...launch.env, ...setup.env };
  const hiddenPaths = effect.hidesHistory ? services.registry.historyPaths(env) : [];
  const ofWorktree = withoutOwn(worktreeEnv, setup);
  const names = { ownEnvNames: Object.keys(setup.env), worktreeEnvNames: Object.keys(ofWorktree) };
  const whole = { ...request, env: { ...env, ...ofWorktree }, ...names, hiddenPaths, mcpServers, tools };
  const native = await services.registry.environments.as(env, () =>
    provider.openSession(whole, events, { requestId: actionId, signal }),
  );
  services.threadEnvironments.remember(threadId, { opener: launch.env, whole: env });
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

/** The ledger's evidence that a session has opened. */
export function describeOpened(
  native: IProviderSession,
  setup: ISessionSetup,
  { effect, services, env }: ILaunch,
): IEvidenceOf<'opened'> {
  const { actionId, provider, request } = effect;
  const { nativeId, outlivesRuntime = false } = native;
  return {
    kind: 'opened',
    actionId,
    nativeId,
    outlivesRuntime,
    hasAgentTools: services.hooks().tools.descriptors.length > 0 && native.hasAgentTools,
    lineage: NativeLineageSchema.safeParse(native.lineage).data ?? null,
    account: services.threadEnvironments.marksOf(provider, withoutOwn(env, setup), native.accountVariables),
    settings: request.settings,
  };
}

/**
 * Appends a CLI's last output to a timeout error, since a CLI that hangs as it starts may have printed why. The output
 * is taken from `error`, with which the CLI was ended.
 */
export function withLastWords(timeout: HqError, error: unknown): HqError {
  const words = error instanceof HqError ? error.message.match(/It said: .*/s)?.[0] : undefined;
  return words ? new HqError(timeout.code, `${timeout.message} ${words}`) : timeout;
}
