import { z } from 'zod';
import { knownMembers, optional, optionalFlag } from '../wire.ts';
import type { ClaudeConnection } from './connection.ts';

const SandboxSchema = z.object({
  sandbox: optional(
    z.looseObject({
      enabled: optionalFlag,
      filesystem: optional(z.looseObject({ denyRead: knownMembers(z.string()) })),
    }),
  ),
});
const SettingsSchema = z.object({
  effective: SandboxSchema,
  sources: knownMembers(z.object({ source: z.string(), settings: SandboxSchema })),
});

/**
 * Where the person has turned the CLI's sandbox on, keeps its commands from reading these paths. `settings` is the CLI's
 * reply to `get_settings`.
 */
export async function hideFromSandbox(connection: ClaudeConnection, settings: unknown, paths: string[]): Promise<void> {
  const { data } = SettingsSchema.safeParse(settings);
  if (!data?.effective.sandbox?.enabled) return;
  // This replaces the whole `sandbox` that a wrapper may have given with `--settings`.
  const given = data.sources.find(({ source }) => source === 'flagSettings')?.settings.sandbox;
  const filesystem = { ...given?.filesystem, denyRead: [...(given?.filesystem?.denyRead ?? []), ...paths] };
  await connection.control('apply_flag_settings', { settings: { sandbox: { ...given, filesystem } } });
}
