// Dynamic tools, whose calls travel on our connection to Codex. A thread on the daemon has the agent tools in this form,
// since it outlives the controller's HTTP server. Codex saves them with a thread, so it may call them wherever it resumes.

import { z } from 'zod';
import type { IProviderAgentTools } from '../port-tools.ts';
import { optionalText } from '../wire.ts';

export const TOOL_CALL_METHOD = 'item/tool/call';

const CallSchema = z.object({ tool: z.string(), callId: optionalText, arguments: z.unknown().optional() });

/** All the agent tools, in the form that `thread/start` takes. A thread's list can never change. */
export function dynamicTools({ descriptors }: IProviderAgentTools): object[] {
  return descriptors.map(({ name, description, inputSchema }) => ({
    type: 'function',
    name,
    description,
    inputSchema,
  }));
}

/** The response to a server request, if that is a call of one of our tools. `nativeId` is the thread that it works for. */
export function answerToolCall(
  tools: IProviderAgentTools | undefined,
  nativeId: string,
  method: string,
  params: unknown,
): Promise<object> | undefined {
  const call = method === TOOL_CALL_METHOD ? CallSchema.safeParse(params).data : undefined;
  if (!call || !tools?.descriptors.some(({ name }) => name === call.tool)) return undefined;
  return tools
    .call({ nativeId, name: call.tool, arguments: call.arguments, callId: call.callId })
    .then(({ text, isError }) => ({ success: !isError, contentItems: [{ type: 'inputText', text }] }));
}
