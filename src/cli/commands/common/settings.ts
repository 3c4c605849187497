// Converts the flags of `../flags.ts` into the settings, rules and worktree choices that requests take.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { definedIn } from '../../../controller/client/run-choices.ts';
import { LIMITS } from '../../../controller/contracts/limits.ts';
import type { IActionCommandOf } from '../../../controller/contracts/threads/actions.ts';
import type { IJsonSchema, IRules, ISessionSettings } from '../../../controller/contracts/threads/settings.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { decodeText, parseJson } from '../../../shared/node/json-lines.ts';
import { readNamedFile, whyUnreadable } from '../../../shared/node/named-file.ts';
import type { IAgentValues, IRuleValues, ISettingValues, IStartupValues, IWorktreeValues } from '../flags.ts';

export type IFileChoices = Pick<IActionCommandOf<'thread-create'>, 'worktree' | 'checkpoints'>;

/** Reads a flag whose value is a JSON object, or a file that has one. `noun` names such a file in an error. */
export function readJsonFlag(given: string, flag: string, noun: string): Record<string, unknown> {
  const isInline = given.trimStart().startsWith('{');
  const subject = isInline ? flag : `${noun} ${given}`;
  let value: unknown;
  try {
    value = parseJson(isInline ? given : decodeText(readNamedFile(given, LIMITS.requestBytes)));
  } catch (error) {
    throw invalidRequest(`${subject} ${whyUnreadable(error)}.`);
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    throw invalidRequest(`${subject} must be a JSON object.`);
  return value as Record<string, unknown>;
}

export function readOutputSchema(given: string | undefined): IJsonSchema | undefined {
  return given === undefined ? undefined : readJsonFlag(given, '--output-schema', 'The output schema');
}

export function readStartupSettings(values: IStartupValues): ISessionSettings | undefined {
  const { permissionMode, sandbox, nativeAgent, systemInstructions, developerInstructions } = values;
  return definedIn({ permissionMode, sandbox, nativeAgent, systemInstructions, developerInstructions });
}

export function readAgentSettings(values: IAgentValues): ISessionSettings | undefined {
  return definedIn({ ...readStartupSettings(values), model: values.model, effort: values.effort });
}

export function readAllSettings(values: ISettingValues): ISessionSettings | undefined {
  return definedIn({ ...readAgentSettings(values), outputSchema: readOutputSchema(values.outputSchema) });
}

/**
 * Expands a denial of a relative file path. A rule's path is relative to the workspace, but a person in a subfolder may
 * mean `file:./NAME` relative to that subfolder, so the result denies both.
 */
function withShellFolder(denial: string): string[] {
  const path = /^file:\s*(\.\.?\/.*)$/is.exec(denial)?.[1];
  if (path === undefined || existsSync('.git')) return [denial];
  return [denial, `file:${join(process.cwd().replace(/[*?{}\\]/g, '\\$&'), path)}`];
}

export function readRules({ allow, deny, unmatched }: IRuleValues): IRules | undefined {
  if (allow.length === 0 && deny.length === 0 && !unmatched) return undefined;
  return { allow, deny: deny.flatMap(withShellFolder), ...(unmatched && { unmatched }) };
}

/** Every flag that describes a worktree implies `--worktree`. */
export function readFileChoices(values: Partial<IWorktreeValues> & { noWorktree?: boolean }): IFileChoices {
  const { worktree, noWorktree, base, branch, withChanges, noSetup, checkpoints = false, noCheckpoints } = values;
  const details = definedIn({
    base,
    branch,
    withChanges: withChanges || undefined,
    setup: noSetup ? false : undefined,
  });
  if (noWorktree && (worktree || details))
    throw invalidRequest('--no-worktree goes with no flag that describes a worktree.');
  if (checkpoints && noCheckpoints) throw invalidRequest('Give --checkpoints or --no-checkpoints, and not both.');
  return {
    worktree: noWorktree ? false : (details ?? (worktree || undefined)),
    checkpoints: checkpoints || noCheckpoints ? checkpoints : undefined,
  };
}
