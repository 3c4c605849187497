// `codex exec` prefers CODEX_API_KEY to the saved sign-in, but the app-server ignores that variable. So a server of our
// own keeps its credentials in memory, and is sent the key on its standard input.

import { z } from 'zod';
import { HqError, toHqError } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IRpcPeer } from './rpc.ts';

const InMemorySchema = z.object({ config: z.object({ cli_auth_credentials_store: z.literal('ephemeral') }) });

/** For each connection whose environment has a key: why the key is not in use, or undefined once it is. */
const attempts = new WeakMap<IRpcPeer, Promise<string | undefined>>();

function apiKeyOf(env: IEnvironment): string | undefined {
  return env.CODEX_API_KEY?.trim() || undefined;
}

export function apiKeyArguments(env: IEnvironment): string[] {
  return apiKeyOf(env) ? ['-c', 'cli_auth_credentials_store="ephemeral"'] : [];
}

async function signIn(connection: IRpcPeer, apiKey: string): Promise<string | undefined> {
  if (connection.isShared) return 'The shared daemon uses only the saved sign-in.';
  // Codex's requirements.toml can override our flag that keeps credentials in memory. Sending the key would then
  // overwrite the saved sign-in.
  if (!InMemorySchema.safeParse(await connection.request('config/read', {})).success)
    return 'Its requirements set cli_auth_credentials_store, so it would save the key.';
  await connection.request('account/login/start', { type: 'apiKey', apiKey });
  return undefined;
}

/**
 * Signs in with `CODEX_API_KEY`, if that is set. Call it as soon as a connection opens, with its server's environment.
 */
export function useApiKey(connection: IRpcPeer, env: IEnvironment): void {
  const apiKey = apiKeyOf(env);
  if (!apiKey) return;
  attempts.set(
    connection,
    signIn(connection, apiKey).catch((error: unknown) => toHqError(error).message),
  );
}

/** Waits until the key is in use, if there is one. Gives an error when it cannot be. */
export async function apiKeyFailure(connection: IRpcPeer): Promise<HqError | undefined> {
  const reason = await attempts.get(connection);
  if (!reason) return undefined;
  const message = `codex cannot use CODEX_API_KEY here. Unset it, and sign in with "codex login" if need be. ${reason}`;
  return new HqError('JG_AGENT_HQ_PROVIDER_SIGNED_OUT', message, { nativeRejection: true });
}

/** Throws for a server that keeps its credentials in memory, where a sign-in or a sign-out would not last. */
export function requireSavedSignIn(connection: IRpcPeer): void {
  if (!attempts.has(connection) || connection.isShared) return;
  const message =
    'CODEX_API_KEY is set, and takes the place of the saved sign-in. Unset it, or run "codex login" or "codex logout".';
  throw new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { nativeRejection: true });
}
