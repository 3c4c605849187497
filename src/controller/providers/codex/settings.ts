import { z } from 'zod';
import type { ISessionSettings, ITurnSettings } from '../../contracts/threads/settings.ts';
import { settingRejected } from '../cli-errors.ts';
import { knownMembers, optional, textOrNull } from '../wire.ts';
import { readModels } from './catalog.ts';
import { CODEX } from './cli.ts';
import type { CodexConnection } from './connection.ts';

const SANDBOXES: Partial<Record<string, string>> = {
  readOnly: 'read-only',
  workspaceWrite: 'workspace-write',
  dangerFullAccess: 'danger-full-access',
};

/** The reply to starting, forking or resuming a thread. */
export const OpenedSchema = z.object({
  thread: z.object({ id: z.string(), sessionId: textOrNull, parentThreadId: textOrNull, forkedFromId: textOrNull }),
  model: textOrNull,
  reasoningEffort: textOrNull,
  approvalPolicy: textOrNull,
  sandbox: optional(z.object({ type: z.string() })),
  instructionSources: knownMembers(z.string()),
});
export type IOpened = z.infer<typeof OpenedSchema>;

type IEffective = Record<'model' | 'effort' | 'permissionMode' | 'sandbox', string | null>;

export function settingParams(
  { model, effort, permissionMode, systemInstructions, developerInstructions }: ISessionSettings,
  config: object,
): object {
  return {
    model,
    config: { ...config, ...(effort && { model_reasoning_effort: effort }) },
    approvalPolicy: permissionMode,
    baseInstructions: systemInstructions,
    developerInstructions,
  };
}

export function effectiveSettings({
  model,
  reasoningEffort: effort,
  approvalPolicy: permissionMode,
  sandbox,
}: IOpened): IEffective {
  return { model, effort, permissionMode, sandbox: sandbox ? (SANDBOXES[sandbox.type] ?? sandbox.type) : null };
}

export function checkTaken(wanted: ISessionSettings, effective: Partial<IEffective>): void {
  for (const [name, actual] of Object.entries(effective)) {
    const value = wanted[name as keyof IEffective];
    if (value && value !== actual)
      throw settingRejected(
        CODEX,
        name,
        value,
        `It reports ${actual ?? 'none'}, as it does while another client has the thread or a policy forbids the change.`,
      );
  }
}

/**
 * Refuses an effort that the model does not have, since Codex takes any word. For a model that it does not list, any
 * listed model's effort passes.
 */
export async function checkEffort(
  connection: CodexConnection,
  model: string | null,
  effort: string | undefined,
): Promise<void> {
  if (!effort) return;
  const models = await readModels(connection).catch(() => []);
  const listed = models.find(({ id }) => id === model)?.efforts;
  const efforts = listed ?? [...new Set(['none', 'minimal', ...models.flatMap(({ efforts }) => efforts ?? [])])];
  if (models.length > 0 && !efforts.includes(effort))
    throw settingRejected(CODEX, 'effort', effort, `${model} takes: ${efforts.join(', ')}.`);
}

export async function readLiveSettings(
  connection: CodexConnection,
  threadId: string,
): Promise<Pick<IEffective, 'model' | 'effort'>> {
  const { thread } = z
    .object({ thread: z.object({ model: textOrNull, reasoningEffort: textOrNull }) })
    .parse(await connection.request('thread/read', { threadId }));
  return { model: thread.model, effort: thread.reasoningEffort };
}

/**
 * Sets the model and the effort before the turn is sent, so that a setting which Codex does not take stops the input.
 */
export async function applyModelAndEffort(
  connection: CodexConnection,
  threadId: string,
  { model, effort }: ITurnSettings,
): Promise<void> {
  if (!model && !effort) return;
  const before = await readLiveSettings(connection, threadId);
  if ((model ?? before.model) === before.model && (effort ?? before.effort) === before.effort) return;
  // Codex would carry the present effort over to a model that does not have it.
  await checkEffort(connection, model ?? before.model, effort ?? before.effort ?? undefined);
  const announced = connection.nextNotification('thread/settings/updated', threadId);
  await connection.request('thread/settings/update', { threadId, model, effort });
  // Codex replies to the update before it has applied the settings, so wait for its notification.
  await announced;
  checkTaken({ model, effort }, await readLiveSettings(connection, threadId));
}
