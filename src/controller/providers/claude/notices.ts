// Turns the `system` frames that are meant for a person into notices.

import { cutText } from '../../../shared/base/text.ts';
import type { ISystemFrame } from './frames.ts';
import { asList, asObject, asText } from './untyped-json.ts';

const HOOK_OUTPUT_CHARACTERS = 2000;

/** The reason that a hook gave with `{"continue": false}`. Empty when it gave none, and undefined for any other output. */
export function hookStopReasonIn({ stdout }: ISystemFrame): string | undefined {
  try {
    const output = asObject(JSON.parse(asText(stdout) ?? ''));
    return output.continue === false ? (asText(output.stopReason) ?? '') : undefined;
  } catch {
    return undefined;
  }
}

function describeHook(frame: ISystemFrame): string | null {
  const { hook_name: name, outcome, stderr } = frame;
  const reason = hookStopReasonIn(frame);
  const saying = (text: string | null): string => (text ? `: ${cutText(text.trim(), HOOK_OUTPUT_CHARACTERS)}` : '.');
  if (reason !== undefined) return `The ${name} hook stopped the agent${saying(reason)}`;
  return outcome === 'error' ? `The ${name} hook reported an error${saying(asText(stderr))}` : null;
}

const content = (frame: ISystemFrame): string | null => asText(frame.content);

/** For each subtype, the text of its notice, or null for a frame that has nothing to say. */
export const NOTICE_READERS: Readonly<Record<string, (frame: ISystemFrame) => string | null>> = {
  informational: content,
  local_command_output: content,
  model_refusal_fallback: content,
  model_refusal_no_fallback: content,
  notification: ({ text }) => asText(text),
  hook_response: describeHook,
  // The CLI retries for minutes. Without a notice, that would look like a hang.
  api_retry: ({ attempt = 1, error_status: status }) =>
    `The model request failed${status ? ` with HTTP ${status}` : ''}. Retrying (attempt ${attempt}).`,
  plugin_install: ({ status, name, error }) =>
    status === 'failed' ? `The plugin ${name ?? ''} could not be installed. ${error ?? ''}`.trim() : null,
  session_writes_lost: ({ error_code: code, lost }) =>
    `The disk or its quota is full (${code}), so Claude Code could not save: ${asList(lost).join(', ')}.`,
};
