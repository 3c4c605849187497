// The messages that the Agent SDK's types declare and that we ignore, each with its reason. A test compares these
// lists, and the tables of handled messages, with the types of the pinned version.

import { ignoredBecause } from '../wire.ts';

/** The ignored frames, by type or, for a `system` frame, by subtype. */
export const IGNORED_FRAMES: Readonly<Record<string, string>> = {
  ...ignoredBecause('It reports progress, and the end is shown', [
    'hook_started',
    'hook_progress',
    'tool_progress',
    'task_progress',
    'task_updated',
    'thinking_tokens',
    'control_request_progress',
  ]),
  ...ignoredBecause('It repeats what the items show', ['tool_use_summary', 'elicitation_complete']),
  ...ignoredBecause("The turn's result lists it, and so does the outcome", ['permission_denied']),
  ...ignoredBecause('It is context for the model, like an instruction file', ['memory_recall']),
  ...ignoredBecause('Skills are read afresh when they are asked for', ['commands_changed']),
  ...ignoredBecause("A goal's work arrives as messages, which are shown", ['active_goal']),
  ...ignoredBecause('It follows only an option that we never set', ['prompt_suggestion', 'mirror_error']),
  ...ignoredBecause("It is sent only to Anthropic's hosted sessions", ['files_persisted', 'worker_shutting_down']),
  ...ignoredBecause('It carries nothing', ['keep_alive']),
};

/** The control requests that the CLI can send, and that get an error for a reply so that it does not wait. */
export const REFUSED_REQUESTS: Readonly<Record<string, string>> = ignoredBecause(
  'It is sent only to a client that has registered for it',
  ['request_user_dialog'],
);
