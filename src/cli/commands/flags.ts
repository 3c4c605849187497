import type { IFlag } from '../framework/command.ts';

export const PROVIDER_CHOICE: Record<string, IFlag> = {
  provider: {
    type: 'string',
    valueHint: 'id',
    description: 'For a new thread. The first that is ready, codex then claude, unless set',
  },
};

export const WAIT_FLAGS: Record<string, IFlag> = {
  timeout: { type: 'number', valueHint: 'seconds', description: 'Stop waiting after this long. The turn goes on' },
  stream: { type: 'boolean', description: 'Print text as it arrives or, with --json, each event' },
};

export const SETTING_FLAGS: Record<string, IFlag> = {
  model: { type: 'string', valueHint: 'id', description: 'The model from now on. "models" lists them' },
  effort: { type: 'string', valueHint: 'level', description: 'The reasoning effort from now on' },
  'output-schema': { type: 'string', valueHint: 'file|json', description: 'A JSON Schema that the answer must fit' },
  'permission-mode': {
    type: 'string',
    valueHint: 'mode',
    description: 'When the agent asks. "capabilities" lists the modes',
  },
  sandbox: {
    type: 'string',
    valueHint: 'mode',
    description: "Codex's sandbox: read-only, workspace-write or danger-full-access",
  },
  'native-agent': { type: 'string', valueHint: 'name', description: "One of Claude Code's agents, to run the thread" },
  'system-instructions': { type: 'string', valueHint: 'text', description: "Replaces the agent's system prompt" },
  'developer-instructions': { type: 'string', valueHint: 'text', description: "Adds to the agent's system prompt" },
};
