import { AGENT_TOOLS_SERVER } from '../contracts/collaboration/bridge.ts';
import type { IModelRequest } from './script.ts';
import { type IEmit, type IToolStep, type IWireFormat, SCRIPTED_USAGE, wireId } from './wire-format.ts';

interface IBlock {
  type: string;
  text?: string;
  content?: string | IBlock[];
}

interface IBody {
  model: string;
  tools?: { name: string }[];
  messages: { role: string; content: string | IBlock[] }[];
}

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

const ADDED_BY_CLI = /^(<system-reminder>|\[Image[: ])/;

function blocksOf(content: string | IBlock[] = []): IBlock[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

/** Claude Code adds reminders and notes on images to user messages, so the prompt is not simply the last text. */
function promptIn(content: string | IBlock[]): string | undefined {
  const isPrompt = ({ type, text = '' }: IBlock): boolean =>
    type === 'text' && (!ADDED_BY_CLI.test(text) || text.includes('<task-notification>'));
  return blocksOf(content).findLast(isPrompt)?.text;
}

function toolUse(step: IToolStep): { name: string; input: object } {
  switch (step.kind) {
    case 'command':
      return { name: 'Bash', input: { command: step.command, run_in_background: step.isBackground } };
    case 'json':
      return { name: 'StructuredOutput', input: step.value as object };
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

/** Both speak this API, with other names for their tools. */
function isOpencode(body: unknown): boolean {
  return (body as IBody).tools?.some(({ name }) => name === 'read') === true;
}

function opencodeToolUse(step: Exclude<IToolStep, { kind: 'json' }>): { name: string; input: object } {
  switch (step.kind) {
    case 'command':
      return { name: 'bash', input: { command: step.command, description: 'The script asks for it' } };
    case 'write':
      return { name: 'write', input: { filePath: step.path, content: step.content } };
    case 'tool':
      return { name: step.server ? `${step.server}_${step.name}` : step.name, input: step.input ?? {} };
    case 'agent-tool':
      return opencodeToolUse({ ...step, kind: 'tool', server: AGENT_TOOLS_SERVER });
    case 'ask':
      throw new Error('opencode asks no questions over ACP');
  }
}

function callTool(emit: IEmit, body: unknown, { name, input }: { name: string; input: object }): void {
  const deltas = [{ type: 'input_json_delta', partial_json: JSON.stringify(input) }];
  beginMessage(emit, body, { type: 'tool_use', id: wireId('toolu'), name, input: {} }, deltas, 'tool_use')();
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
      step: since.filter(({ role }) => role === 'assistant').length,
      toolOutput: result
        ? blocksOf(result.content)
            .map(({ text }) => text)
            .join('\n')
        : null,
      body,
    };
  },
  error: (status: number): object => ({
    type: 'error',
    error: { type: ERROR_TYPES[status] ?? 'api_error', message: `Scripted failure ${status}` },
  }),
  quota: (resetsAtSeconds: number) => ({
    body: ANTHROPIC.error(429),
    headers: {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      'anthropic-ratelimit-unified-reset': String(resetsAtSeconds),
    },
  }),
  beginText: (emit: IEmit, body: unknown, parts: string[]): (() => void) =>
    beginMessage(
      emit,
      body,
      { type: 'text', text: '' },
      parts.map((text) => ({ type: 'text_delta', text })),
      'end_turn',
    ),
  toolCall(emit: IEmit, body: unknown, step: IToolStep): void {
    if (!isOpencode(body)) callTool(emit, body, toolUse(step));
    else if (step.kind === 'json') ANTHROPIC.beginText(emit, body, [JSON.stringify(step.value)])();
    else callTool(emit, body, opencodeToolUse(step));
  },
};
