// How a tool of `mcp serve` is declared, and what one call of it may use.

import type { ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import type { HqClient } from '../client/index.ts';
import type { ThreadAccess } from './thread-access.ts';

export interface IToolCall {
  /** A client for this call alone. It is closed when the call is canceled, which ends its waits and no turn. */
  hq: HqClient;
  access: ThreadAccess;
  stateRoot: string;
  /** The IDs of the approvals that this server has told its client about. */
  reportedApprovals: Set<string>;
  /** When the call arrived, by `performance.now()`. */
  startedAt: number;
  /** Says what the agent is doing, in the call's next progress notification. */
  setActivity(text: string): void;
}

interface IDeclaration<Input, Output> {
  title: string;
  description: string;
  annotations: ToolAnnotations;
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
  run(call: IToolCall, input: Input): Promise<Output>;
  /** Whether a result reports work that failed or is in doubt, which the client must not take for a success. */
  isFailure?(output: Output): boolean;
}

/** A tool of any shape, as the server holds it. */
export type ITool = IDeclaration<unknown, Record<string, unknown>>;

/** Declares a tool. It is a type error if `run` does not fit the two schemas. */
export function defineTool<Input, Output extends Record<string, unknown>>(tool: IDeclaration<Input, Output>): ITool {
  return tool;
}

export const READ_ONLY: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };

export const ThreadArgumentSchema = z.string().min(1).max(64).describe("A thread's name or ID");
