import type { IModelRequest } from './script.ts';
import { type IEmit, type IToolStep, type IWireFormat, SCRIPTED_USAGE, wireId } from './wire-format.ts';

interface IInputItem {
  type?: string;
  role?: string;
  content?: { text?: string }[];
  output?: unknown;
}

/** Codex sends context of its own in the user's role: an element with a snake_case name, or the AGENTS.md text. */
const CONTEXT = /^(<(\w+_\w+|skill)>[\s\S]*<\/\w+>\s*$|# AGENTS\.md instructions)/;
const BACKGROUND_AFTER_MS = 250;
const FOREGROUND_MS = 30_000;

function promptIn({ role, content = [] }: IInputItem): string | undefined {
  return role === 'user' ? content.find(({ text }) => text !== undefined && !CONTEXT.test(text))?.text : undefined;
}

function addFilePatch(path: string, content: string): string {
  const lines = content
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => `+${line}`);
  return ["apply_patch <<'EOF'", '*** Begin Patch', `*** Add File: ${path}`, ...lines, '*** End Patch', 'EOF'].join(
    '\n',
  );
}

function functionCall(step: Exclude<IToolStep, { kind: 'json' }>): {
  name: string;
  namespace?: string | undefined;
  input: object;
} {
  switch (step.kind) {
    case 'command': {
      const escalation = step.isSandboxed
        ? {}
        : { sandbox_permissions: 'require_escalated', justification: 'The script asks for it.' };
      const yield_time_ms = step.isBackground ? BACKGROUND_AFTER_MS : FOREGROUND_MS;
      return { name: 'exec_command', input: { cmd: step.command, login: false, yield_time_ms, ...escalation } };
    }
    case 'write':
      return { name: 'exec_command', input: { cmd: addFilePatch(step.path, step.content), login: false } };
    case 'tool':
      return {
        name: step.name,
        namespace: step.server ? `mcp__${step.server}` : step.namespace,
        input: step.input ?? {},
      };
    case 'agent-tool':
      return functionCall({ ...step, kind: 'tool' });
    case 'ask': {
      const questions = step.questions.map(({ question, options }, index) => ({
        id: `question_${index + 1}`,
        header: 'Question',
        question,
        options: options.map((label) => ({ label, description: label })),
      }));
      return { name: 'request_user_input', input: { questions } };
    }
  }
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
    const { input, model } = body as { input: IInputItem[]; model: string };
    const start = input.findLastIndex((item) => promptIn(item) !== undefined);
    const outputs = input
      .slice(start + 1)
      .filter(({ type }) => type?.endsWith('_output'))
      .map(({ output }) => output);
    const last = outputs.at(-1);
    const toolOutput = last === undefined ? null : typeof last === 'string' ? last : JSON.stringify(last);
    return {
      provider: 'codex',
      model,
      prompt: promptIn(input[start] ?? {}) ?? '',
      step: outputs.length,
      toolOutput,
      body,
    };
  },
  error: (status: number): object => ({ error: { type: 'scripted_error', message: `Scripted failure ${status}` } }),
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
    if (step.kind === 'json') {
      OPENAI.beginText(emit, body, [JSON.stringify(step.value)])();
      return;
    }
    const { input, ...name } = functionCall(step);
    beginResponse(emit)({
      type: 'function_call',
      id: wireId('fc'),
      call_id: wireId('call'),
      ...name,
      arguments: JSON.stringify(input),
    });
  },
};
