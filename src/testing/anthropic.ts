import { AGENT_TOOLS_SERVER } from '../controller/contracts/tasks/bridge.ts';
import type { IModelRequest, IScriptedError } from './script.ts';
import { type IEmit, type IToolStep, type IWireFormat, SCRIPTED_USAGE, wireId } from './wire-format.ts';

interface IBlock {
  type: string;
  id?: string;
  text?: string;
  content?: string | IBlock[];
}

interface IBody {
  model: string;
  tools?: { name: string }[];
  messages: { role: string; content: string | IBlock[] }[];
}

interface IToolUse {
  id?: string;
  name: string;
  input: object;
}

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

const ADDED_BY_CLI = /^(<system-reminder>|\[Image[: ])/;

/** The ID prefixes of the further calls that a `plan` step makes after its first. They do not count as steps. */
const PLAN_CALLS = { write: 'toolu_planwrite', exit: 'toolu_planexit' } as const;
const PLAN_FILE = / at (\/[^"\\]+?\/plans\/[\w-]+\.md)/g;
/** The text of each plan that is yet to be written, by the ID of the call that entered plan mode for it. */
const unwrittenPlans = new Map<string, string>();

function blocksOf(content: string | IBlock[] = []): IBlock[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

/** Claude Code adds reminders and notes on images to user messages, so the prompt is not simply the last text. */
function promptIn(content: string | IBlock[]): string | undefined {
  const isPrompt = ({ type, text = '' }: IBlock): boolean =>
    type === 'text' && (!ADDED_BY_CLI.test(text) || text.includes('<task-notification>'));
  return blocksOf(content).findLast(isPrompt)?.text;
}

function toolUse(step: IToolStep): IToolUse {
  switch (step.kind) {
    case 'command':
      return { name: 'Bash', input: { command: step.command, run_in_background: step.isBackground } };
    case 'json':
      return { name: 'StructuredOutput', input: step.value as object };
    case 'subagent': {
      const { prompt, name: description = 'A subagent', isBackground = false } = step;
      const input = { description, prompt, subagent_type: 'general-purpose', run_in_background: isBackground };
      return { name: 'Agent', input };
    }
    case 'plan': {
      const id = wireId('toolu');
      unwrittenPlans.set(id, step.text);
      return { id, name: 'EnterPlanMode', input: {} };
    }
    case 'write':
      return { name: 'Write', input: { file_path: step.path, content: step.content } };
    case 'tool':
      return { name: step.server ? `mcp__${step.server}__${step.name}` : step.name, input: step.input ?? {} };
    case 'agent-tool':
      return toolUse({ ...step, kind: 'tool', server: AGENT_TOOLS_SERVER });
    case 'ask': {
      const questions = step.questions.map(({ question, options, allowsMultiple = false }) => ({
        question,
        header: 'Question',
        multiSelect: allowsMultiple,
        options: options.map((label) => ({ label, description: label })),
      }));
      return { name: 'AskUserQuestion', input: { questions } };
    }
  }
}

function callIdOf({ content }: IBody['messages'][number]): string {
  return blocksOf(content).find(({ type }) => type === 'tool_use')?.id ?? '';
}

/** The call that follows the last one, if that was part of a `plan` step. Plan mode names the file in a reminder. */
function nextPlanCall({ messages }: IBody): IToolUse | undefined {
  const start = messages.findLastIndex(({ role }) => role === 'assistant');
  const [last, ...later] = messages.slice(start);
  if (!last || later.some(({ role, content }) => role === 'user' && promptIn(content) !== undefined)) return undefined;
  const id = callIdOf(last);
  if (id.startsWith(PLAN_CALLS.write)) return { id: wireId(PLAN_CALLS.exit), name: 'ExitPlanMode', input: {} };
  const content = unwrittenPlans.get(id);
  if (!unwrittenPlans.delete(id)) return undefined;
  const path = [...JSON.stringify(messages).matchAll(PLAN_FILE)].at(-1)?.[1];
  return { id: wireId(PLAN_CALLS.write), name: 'Write', input: { file_path: path, content } };
}

function isStep(message: IBody['messages'][number]): boolean {
  const id = callIdOf(message);
  return message.role === 'assistant' && !Object.values(PLAN_CALLS).some((prefix) => id.startsWith(prefix));
}

/** Whether a request is opencode's. It uses the same API as Claude Code, with other names for its tools. */
function isOpencode(body: unknown): boolean {
  return (body as IBody).tools?.some(({ name }) => name === 'read') === true;
}

function opencodeToolUse(step: Exclude<IToolStep, { kind: 'json' }>): IToolUse {
  switch (step.kind) {
    case 'command':
      return { name: 'bash', input: { command: step.command, description: 'The script asks for it' } };
    case 'write':
      return { name: 'write', input: { filePath: step.path, content: step.content } };
    case 'tool':
      return { name: step.server ? `${step.server}_${step.name}` : step.name, input: step.input ?? {} };
    case 'agent-tool':
      return opencodeToolUse({ ...step, kind: 'tool', server: AGENT_TOOLS_SERVER });
    default:
      throw new Error(`opencode has no "${step.kind}" step`);
  }
}

function callTool(emit: IEmit, body: unknown, { id = wireId('toolu'), name, input }: IToolUse): void {
  const deltas = [{ type: 'input_json_delta', partial_json: JSON.stringify(input) }];
  beginMessage(emit, body, { type: 'tool_use', id, name, input: {} }, deltas, 'tool_use')();
}

function beginMessage(emit: IEmit, body: unknown, block: object, deltas: object[], stopReason: string): () => void {
  const { inputTokens, cachedInputTokens, outputTokens } = SCRIPTED_USAGE;
  const usage = {
    input_tokens: inputTokens - cachedInputTokens,
    cache_read_input_tokens: cachedInputTokens,
    output_tokens: 1,
  };
  const { model } = body as IBody;
  emit('message_start', {
    message: { id: wireId('msg'), type: 'message', role: 'assistant', model, content: [], stop_reason: null, usage },
  });
  emit('content_block_start', { index: 0, content_block: block });
  for (const delta of deltas) emit('content_block_delta', { index: 0, delta });
  return (): void => {
    emit('content_block_stop', { index: 0 });
    emit('message_delta', {
      delta: { stop_reason: stopReason, stop_sequence: null },
      usage: { output_tokens: outputTokens },
    });
    emit('message_stop', {});
  };
}

/** The Anthropic Messages API, as Claude Code and opencode use it. */
export const ANTHROPIC: IWireFormat = {
  read(body: unknown): IModelRequest | null {
    const { tools, messages, model } = body as IBody;
    if (!tools?.length) return null;
    const start = messages.findLastIndex(({ role, content }) => role === 'user' && promptIn(content) !== undefined);
    const since = messages.slice(start + 1);
    const result = since.flatMap(({ content }) => blocksOf(content)).findLast(({ type }) => type === 'tool_result');
    return {
      provider: isOpencode(body) ? 'opencode' : 'claude',
      model,
      prompt: promptIn(messages[start]?.content ?? []) ?? '',
      step: since.filter(isStep).length,
      toolOutput: result
        ? blocksOf(result.content)
            .map(({ text }) => text)
            .join('\n')
        : null,
      body,
    };
  },
  continuation(body: unknown): ((emit: IEmit) => void) | undefined {
    const call = (body as IBody).tools?.length ? nextPlanCall(body as IBody) : undefined;
    return call && ((emit: IEmit): void => callTool(emit, body, call));
  },
  error: (status: number, error?: IScriptedError): object => ({
    type: 'error',
    error: { type: ERROR_TYPES[status] ?? 'api_error', message: `Scripted failure ${status}`, ...error },
  }),
  quota: (resetsAtSeconds: number) => ({
    body: ANTHROPIC.error(429),
    headers: {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      'anthropic-ratelimit-unified-reset': String(resetsAtSeconds),
    },
  }),
  beginText: (emit: IEmit, body: unknown, parts: string[], stopReason: string = 'end_turn'): (() => void) =>
    beginMessage(
      emit,
      body,
      { type: 'text', text: '' },
      parts.map((text) => ({ type: 'text_delta', text })),
      stopReason,
    ),
  toolCall(emit: IEmit, body: unknown, step: IToolStep): void {
    if (!isOpencode(body)) callTool(emit, body, toolUse(step));
    else if (step.kind === 'json') ANTHROPIC.beginText(emit, body, [JSON.stringify(step.value)])();
    else callTool(emit, body, opencodeToolUse(step));
  },
};
