// A model provider in Codex's settings, as for Azure or a gateway, names the variable that has its key.

import { z } from 'zod';
import { HqError } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { entryOf, optional, optionalText } from '../wire.ts';

const ConfigSchema = z.object({
  config: z.object({
    model_provider: optionalText,
    model_providers: optional(z.record(z.string(), z.object({ env_key: optionalText }))),
  }),
});

/**
 * The name of the variable with the model provider's key, if there is one. It throws when `env` lacks it, since every
 * turn would then fail. `configuration` is the reply to `config/read`.
 */
export function requireProviderKey(configuration: unknown, env: IEnvironment): string[] {
  const { model_provider: id, model_providers: providers = {} } =
    ConfigSchema.safeParse(configuration).data?.config ?? {};
  const name = entryOf(providers, id)?.env_key;
  if (name === undefined || env[name]?.trim()) return name ? [name] : [];
  const message = `codex's model provider ${id} takes its key from ${name}, which this environment lacks.`;
  throw new HqError('JG_AGENT_HQ_PROVIDER_SIGNED_OUT', message, { nativeRejection: true });
}
