import { AGENT_TOOLS_SERVER } from '../controller/contracts/tasks/bridge.ts';
import type { IModelRequest } from './script.ts';
import { type IEmit, type IToolStep, type IWireFormat, SCRIPTED_USAGE } from './wire-format.ts';

interface IPart {
  text?: string;
  functionResponse?: { response: { output?: string; error?: string } };
}

interface IBody {
  tools?: unknown[];
  contents: { role: string; parts: IPart[] }[];
}

const WRAPPER = /^<untrusted_context>\n|\n<\/untrusted_context>$/g;

function promptIn({ role, parts }: IBody['contents'][number]): string | undefined {
  return role === 'user'
    ? parts.findLast(({ text }) => text && !text.startsWith('<session_context>'))?.text
    : undefined;
}

function functionCall(step: Exclude<IToolStep, { kind: 'json' }>): { name: string; args: object } {
  switch (step.kind) {
    case 'command':
      return { name: 'run_shell_command', args: { command: step.command, is_background: step.isBackground } };
    case 'write':
      return { name: 'write_file', args: { file_path: step.path, content: step.content } };
    case 'tool':
      return { name: step.server ? `mcp_${step.server}_${step.name}` : step.name, args: step.input ?? {} };
    case 'agent-tool':
      return functionCall({ ...step, kind: 'tool', server: AGENT_TOOLS_SERVER });
    default:
      throw new Error(`gemini has no "${step.kind}" step`);
  }
}

function finish(emit: IEmit, parts: object[]): void {
  const { inputTokens, cachedInputTokens, outputTokens } = SCRIPTED_USAGE;
  emit(null, {
    candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }],
    usageMetadata: {
      promptTokenCount: inputTokens,
      cachedContentTokenCount: cachedInputTokens,
      candidatesTokenCount: outputTokens,
      totalTokenCount: inputTokens + outputTokens,
    },
  });
}

/** The Gemini API, as Gemini CLI uses it. */
export const GOOGLE: IWireFormat = {
  read(body: unknown, path: string): IModelRequest | null {
    const { tools, contents } = body as IBody;
    if (!tools?.length) return null;
    const start = contents.findLastIndex((content) => promptIn(content) !== undefined);
    const results = contents
      .slice(start + 1)
      .flatMap(({ parts }) => parts.flatMap((part) => part.functionResponse ?? []));
    const last = results.at(-1);
    return {
      provider: 'gemini',
      model: path.match(/models\/([^:]+):/)?.[1] ?? '',
      prompt: promptIn(contents[start] ?? { role: 'user', parts: [] }) ?? '',
      step: results.length,
      toolOutput: last ? (last.response.output ?? last.response.error ?? '').replace(WRAPPER, '') : null,
      body,
    };
  },
  error: (status: number): object => ({ error: { code: status, message: `Scripted failure ${status}` } }),
  quota: () => ({ body: GOOGLE.error(429), headers: {} }),
  beginText(emit: IEmit, _body: unknown, parts: string[]): () => void {
    for (const text of parts) emit(null, { candidates: [{ content: { role: 'model', parts: [{ text }] } }] });
    return (): void => finish(emit, []);
  },
  toolCall(emit: IEmit, _body: unknown, step: IToolStep): void {
    finish(emit, [step.kind === 'json' ? { text: JSON.stringify(step.value) } : { functionCall: functionCall(step) }]);
  },
};
