import { isQuestionReply } from '../controller/providers/codex/question-reply.ts';
import { CALL_PREFIXES, callFor, type IDirectTools, waitingCall } from './codex-calls.ts';
import type { IModelRequest, IScriptedError } from './script.ts';
import { type IEmit, type IToolStep, type IWireFormat, SCRIPTED_USAGE, wireId } from './wire-format.ts';

interface IPart {
  text?: string;
  encrypted_content?: string;
}

interface ITool {
  name?: string;
  tools?: ITool[];
}

interface IInputItem {
  type?: string;
  role?: string;
  author?: string;
  call_id?: string;
  content?: IPart[];
  output?: string | IPart[];
  tools?: ITool[];
}

interface IBody {
  model: string;
  input: IInputItem[];
  tools?: ITool[];
}

/** Codex sends context of its own in the user's role: an element with a snake_case name, or the AGENTS.md text. */
const CONTEXT = /^(<(\w+_\w+|skill)>[\s\S]*<\/\w+>\s*$|# AGENTS\.md instructions)/;
/** Matches what Codex's `exec` tool, which runs the model's JavaScript, puts before a script's own output. */
const SCRIPT_HEADER = /^Script \w+\nWall time .*\nOutput:\n/;
const AGENT_MESSAGE = /^Message Type: (\w+)\n[\s\S]*?\nPayload:\n([\s\S]*)$/;

function textOf(parts: string | IPart[] = []): string {
  return typeof parts === 'string' ? parts : parts.map((part) => part.text ?? part.encrypted_content ?? '').join('');
}

/** The payload of an input item, if the item is a message of `messageType` from another agent. */
function agentMessageIn({ type, content }: IInputItem, messageType: 'NEW_TASK' | 'FINAL_ANSWER'): string | undefined {
  const [, found, payload] = (type === 'agent_message' && textOf(content).match(AGENT_MESSAGE)) || [];
  return found === messageType ? payload : undefined;
}

function userTextIn({ role, content = [] }: IInputItem): string | undefined {
  return role === 'user' ? content.find(({ text }) => text !== undefined && !CONTEXT.test(text))?.text : undefined;
}

function promptIn(item: IInputItem): string | undefined {
  const text = userTextIn(item);
  return text !== undefined && !isQuestionReply(text) ? text : agentMessageIn(item, 'NEW_TASK');
}

function isStepOutput({ type, call_id: callId }: IInputItem): boolean {
  return type?.endsWith('_output') === true && !callId?.startsWith(CALL_PREFIXES.waiting);
}

function sincePrompt({ input }: IBody): { prompt: string; items: IInputItem[] } {
  const start = input.findLastIndex((item) => promptIn(item) !== undefined);
  return { prompt: promptIn(input[start] ?? {}) ?? '', items: input.slice(start + 1) };
}

/**
 * The output of the last step, or what the model is still waiting for. An answer and a subagent's report come later
 * than the call's own output.
 */
function lastOutput(items: IInputItem[]): { text: string | null } | { awaited: 'question' | 'subagent' } {
  const last = items.findLast(isStepOutput);
  const later = items.slice(items.findIndex(({ call_id }) => call_id === last?.call_id));
  const reply = later.map(userTextIn).findLast((text) => text !== undefined);
  if (!last || reply !== undefined) return { text: reply ?? null };
  const text = textOf(last.output).replace(SCRIPT_HEADER, '');
  if (last.call_id?.startsWith(CALL_PREFIXES.question) && text.includes('"accepted":true'))
    return { awaited: 'question' };
  const name = last.call_id?.startsWith(CALL_PREFIXES.subagent) && text.match(/"task_name":"(.+?)"/)?.[1];
  if (!name) return { text };
  const reports = later.filter(({ author }) => author === name).map((item) => agentMessageIn(item, 'FINAL_ANSWER'));
  const report = reports.find((each) => each !== undefined);
  return report === undefined ? { awaited: 'subagent' } : { text: report };
}

function directToolsOf({ input, tools = [] }: IBody): IDirectTools {
  const listed = [...tools, ...input.flatMap((item) => (item.type === 'additional_tools' && item.tools) || [])];
  return new Map(
    listed.flatMap(({ name = '', tools: members }): [string, string | undefined][] =>
      members ? members.map((member) => [member.name ?? '', name]) : [[name, undefined]],
    ),
  );
}

function beginResponse(emit: IEmit): (item: object) => void {
  const id = wireId('resp');
  const { inputTokens, cachedInputTokens, outputTokens } = SCRIPTED_USAGE;
  emit('response.created', { response: { id } });
  return (item: object): void => {
    const usage = {
      input_tokens: inputTokens,
      input_tokens_details: { cached_tokens: cachedInputTokens },
      output_tokens: outputTokens,
      total_tokens: inputTokens + outputTokens,
    };
    emit('response.output_item.done', { item });
    emit('response.completed', { response: { id, usage } });
  };
}

/** The OpenAI Responses API, as Codex uses it. */
export const OPENAI: IWireFormat = {
  read(body: unknown): IModelRequest {
    const { prompt, items } = sincePrompt(body as IBody);
    const output = lastOutput(items);
    return {
      provider: 'codex',
      model: (body as IBody).model,
      prompt,
      step: items.filter((item) => isStepOutput(item) || item.role === 'assistant').length,
      toolOutput: 'text' in output ? output.text : null,
      body,
    };
  },
  continuation(body: unknown): ((emit: IEmit) => void) | undefined {
    const output = lastOutput(sincePrompt(body as IBody).items);
    return 'awaited' in output ? (emit: IEmit): void => beginResponse(emit)(waitingCall(output.awaited)) : undefined;
  },
  error: (status: number, error?: IScriptedError): object => ({
    error: { type: 'scripted_error', message: `Scripted failure ${status}`, ...error },
  }),
  quota: (resetsAtSeconds: number) => ({
    body: { error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at: resetsAtSeconds } },
    headers: {},
  }),
  beginText(emit: IEmit, _body: unknown, parts: string[]): () => void {
    const finish = beginResponse(emit);
    const item = { type: 'message', role: 'assistant', id: wireId('msg'), phase: 'final_answer', content: [] };
    emit('response.output_item.added', { item });
    for (const delta of parts) emit('response.output_text.delta', { item_id: item.id, delta });
    return (): void => finish({ ...item, content: [{ type: 'output_text', text: parts.join('') }] });
  },
  toolCall(emit: IEmit, body: unknown, step: IToolStep): void {
    if (step.kind === 'json') OPENAI.beginText(emit, body, [JSON.stringify(step.value)])();
    else beginResponse(emit)(callFor(step, directToolsOf(body as IBody)));
  },
};
