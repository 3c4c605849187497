import { ignore } from '../../../shared/base/async.ts';
import type { ISessionSettings, ITurnSettings } from '../../contracts/threads/settings.ts';
import { settingRejected } from '../cli-errors.ts';
import { type IApplied, type IHandshake, readApplied } from './catalog.ts';
import { CLAUDE } from './cli.ts';
import type { ClaudeConnection } from './connection.ts';

/** The model aliases that name no model family, and stand for whichever models the account and its policy allow. */
const OPEN_ALIASES = ['default', 'best', 'opusplan'];

/**
 * The flags for a thread's settings. Each value is joined to its flag, so that none can be read as a flag of its own.
 */
export function settingArguments(settings: ISessionSettings): string[] {
  const { $schema: _dialect, ...schema } = settings.outputSchema ?? {};
  const flags = {
    model: settings.model,
    'permission-mode': settings.permissionMode,
    agent: settings.nativeAgent,
    'json-schema': settings.outputSchema && JSON.stringify(schema),
    // Otherwise a resumed session keeps the system prompt that it first had, whatever we pass.
    'system-prompt-snapshot':
      (settings.systemInstructions ?? settings.developerInstructions ?? settings.nativeAgent) && 'off',
  };
  return Object.entries(flags).flatMap(([flag, value]) => (value ? [`--${flag}=${value}`] : []));
}

/** Instructions go with `initialize`: on the command line, every user of the machine could read them. */
export function instructionFields({ systemInstructions, developerInstructions }: ISessionSettings): object {
  return { systemPrompt: systemInstructions && [systemInstructions], appendSystemPrompt: developerInstructions };
}

/**
 * Throws if the CLI did not take the agent or the permission mode. It starts without complaint on an agent that it does
 * not have, or a mode that it will not use.
 */
export function checkStartup(
  { permissionMode, nativeAgent }: ISessionSettings,
  { current_permission_mode: mode, agents = [] }: IHandshake,
): void {
  if (permissionMode && mode !== (permissionMode === 'manual' ? 'default' : permissionMode)) {
    throw settingRejected(CLAUDE, 'permissionMode', permissionMode, `It reports ${mode}.`);
  }
  if (nativeAgent && !agents.some(({ name }) => name === nativeAgent)) {
    throw settingRejected(CLAUDE, 'nativeAgent', nativeAgent, `It has: ${agents.map(({ name }) => name).join(', ')}.`);
  }
}

/**
 * Whether the CLI accepted a model's name. It lists only some of the names that it takes, and ignores one only where
 * its settings limit the models. Without such a limit, an unlisted name counts as accepted.
 */
function isModelTaken(name: string, { model, modelLimit }: IApplied, { models }: IHandshake): boolean {
  const bare = (text: string): string => text.toLowerCase().replace(/\[\w+\]$/, '');
  const wanted = bare(name);
  const applied = bare(model ?? '');
  const listed = models.find(({ value }) => bare(value) === wanted)?.resolvedModel;
  if (applied.includes(wanted) || (listed && bare(listed) === applied)) return true;
  return modelLimit ? OPEN_ALIASES.includes(wanted) : listed === undefined;
}

/**
 * Sets the model and the effort, both or neither, and reads them back, since a change that the CLI ignores still
 * succeeds. `chosenModel` is the name that the process was last given, because `opusplan` and `sonnet` read back alike.
 * Returns whether the new model lacks the effort that the session had.
 */
export async function applyModelAndEffort(
  connection: ClaudeConnection,
  handshake: IHandshake,
  { model, effort }: ITurnSettings,
  chosenModel: string | undefined,
): Promise<boolean> {
  if (!model && !effort) return false;
  const hasModel = (applied: IApplied): boolean => !model || isModelTaken(model, applied, handshake);
  const before = await readApplied(connection);
  const changesModel = model !== undefined && (model !== chosenModel || !hasModel(before));
  if (!changesModel && (!effort || before.effort === effort)) return false;
  await connection.control('apply_flag_settings', {
    settings: { model: changesModel ? model : undefined, effortLevel: effort },
  });
  const after = await readApplied(connection);
  if (hasModel(after) && (!effort || after.effort === effort)) return !effort && after.effort !== before.effort;

  const undo = {
    model: changesModel ? (chosenModel ?? before.model) : undefined,
    effortLevel: effort && before.effort,
  };
  await connection.control('apply_flag_settings', { settings: undo }).catch(ignore);
  if (model && !hasModel(after)) {
    const cause = after.modelLimit ? `, since ${after.modelLimit} in its settings limits the models` : '';
    throw settingRejected(CLAUDE, 'model', model, `It chose ${after.model}${cause}.`);
  }
  const { models } = handshake;
  const efforts = models.find(({ resolvedModel }) => resolvedModel === after.model)?.supportedEffortLevels;
  throw settingRejected(
    CLAUDE,
    'effort',
    effort ?? '',
    `${after.model} takes: ${efforts?.join(', ') || 'none that it lists'}.`,
  );
}
