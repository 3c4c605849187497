import { LIMITS } from '../../../controller/contracts/limits.ts';
import type { IActionCommandOf } from '../../../controller/contracts/threads/actions.ts';
import type { IJsonSchema, IRules, ISessionSettings } from '../../../controller/contracts/threads/settings.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { decodeText, parseJson } from '../../../shared/node/json-lines.ts';
import { readNamedFile, whyUnreadable } from '../../../shared/node/named-file.ts';
import type { Invocation } from '../../framework/command.ts';

/** The flag's value is a file, or the JSON itself. */
export function readOutputSchema(invocation: Invocation): IJsonSchema | undefined {
  const given = invocation.text('output-schema');
  if (given === undefined) return undefined;
  const isInline = given.trimStart().startsWith('{');
  const subject = isInline ? '--output-schema' : `The output schema ${given}`;
  let schema: unknown;
  try {
    schema = parseJson(isInline ? given : decodeText(readNamedFile(given, LIMITS.requestBytes)));
  } catch (error) {
    throw invalidRequest(`${subject} ${whyUnreadable(error)}.`);
  }
  if (typeof schema !== 'object' || schema === null || Array.isArray(schema))
    throw invalidRequest(`${subject} must be a JSON object.`);
  return schema as IJsonSchema;
}

/** The settings that only creating or resuming a thread can set. Undefined when there are none. */
export function readStartupSettings(invocation: Invocation, more: ISessionSettings = {}): ISessionSettings | undefined {
  const given = Object.entries({
    permissionMode: invocation.text('permission-mode'),
    sandbox: invocation.text('sandbox'),
    nativeAgent: invocation.text('native-agent'),
    systemInstructions: invocation.text('system-instructions'),
    developerInstructions: invocation.text('developer-instructions'),
    ...more,
  }).filter(([, value]) => value !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

export function readRules(invocation: Invocation): IRules | undefined {
  return invocation.has('allow') || invocation.has('deny')
    ? { allow: invocation.texts('allow'), deny: invocation.texts('deny') }
    : undefined;
}

export function readAllSettings(invocation: Invocation): ISessionSettings | undefined {
  return readStartupSettings(invocation, {
    model: invocation.text('model'),
    effort: invocation.text('effort'),
    outputSchema: readOutputSchema(invocation),
  });
}

export type IFileChoices = Pick<IActionCommandOf<'thread-create'>, 'worktree' | 'checkpoints'>;

/** `--base` and `--branch` imply `--worktree`. */
export function readFileChoices(invocation: Invocation): IFileChoices {
  const [base, branch] = [invocation.text('base'), invocation.text('branch')];
  const [isOn, isOff] = [invocation.has('checkpoints'), invocation.has('no-checkpoints')];
  if (isOn && isOff) throw invalidRequest('Give --checkpoints or --no-checkpoints, and not both.');
  return {
    worktree: (base ?? branch) === undefined ? invocation.has('worktree') || undefined : { base, branch },
    checkpoints: isOn || isOff ? isOn : undefined,
  };
}
