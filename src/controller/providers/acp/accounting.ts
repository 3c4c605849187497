// The parts of version 1 of the Agent Client Protocol that we ignore, each with its reason. A test compares these
// lists, and the tables that handle the rest, with the SDK's schema. Whatever is in neither is logged as unknown.

const NO_FILES = 'We offer no file system, so the agent uses its own tools.';
const NO_TERMINAL = 'We offer no terminal, so the agent runs commands itself.';
const NO_ELICITATION = 'We do not advertise elicitation, so the agent must not send it.';
const NO_SUBAGENTS = 'We do not advertise subagents, so the agent reports their work as its own tool calls.';
const NO_NAMED_PLANS = 'We do not advertise named plans, so the agent sends its to-do list as `plan`.';

export const HANDLED_METHODS = {
  update: 'session/update',
  permission: 'session/request_permission',
  /** The SDK handles this method, by aborting the signal of the request that it names. */
  withdrawal: '$/cancel_request',
} as const;

/** The methods that we ignore, each with its reason. A request among them is answered with "method not found". */
export const IGNORED_METHODS: Readonly<Record<string, string>> = {
  'fs/read_text_file': NO_FILES,
  'fs/write_text_file': NO_FILES,
  'terminal/create': NO_TERMINAL,
  'terminal/output': NO_TERMINAL,
  'terminal/release': NO_TERMINAL,
  'terminal/wait_for_exit': NO_TERMINAL,
  'terminal/kill': NO_TERMINAL,
  'elicitation/create': NO_ELICITATION,
  'elicitation/complete': NO_ELICITATION,
  'mcp/message': 'The agent starts our MCP server itself, so none is reached through this connection.',
  'auth/status_update': 'A sign-in that is missing shows as the error of the request that needs it.',
};

export const IGNORED_UPDATES: Readonly<Record<string, string>> = {
  agent_thought_chunk: 'Reasoning is left out for every provider.',
  available_commands_update: 'A prompt is never sent as a command.',
  session_info_update: 'A thread has a name of its own, and a listing reads the title afresh.',
  usage_update: "It measures the context window. A turn's tokens come with its answer.",
  compaction_summary_chunk: 'The summary is written for the model. The compaction itself is shown.',
  plan_update: NO_NAMED_PLANS,
  plan_removed: NO_NAMED_PLANS,
  subagent_update: NO_SUBAGENTS,
  session_message: NO_SUBAGENTS,
  session_message_chunk: NO_SUBAGENTS,
  prompt_suggestions_update: 'We do not advertise prompt suggestions.',
  cursor_update: 'We do not advertise session cursors.',
};

export const IGNORED_TOOL_CONTENT: Readonly<Record<string, string>> = {
  terminal: NO_TERMINAL,
  session: NO_SUBAGENTS,
};
