import type { z } from 'zod';
import type { IAgentToolCall, IAgentToolResult } from '../../providers/port-tools.ts';

/** Who is calling a tool. It comes from the provider's connection or a credential, never from the arguments. */
export interface IToolCaller {
  threadId: string;
  /** The ID under which this call's change is recorded. A call that the CLI repeats gets the same ID. */
  id: string;
}

/** A tool that agents can call. One whose fields include `id` changes something, and any other only reads. */
export interface IAgentTool {
  description: string;
  fields: z.ZodRawShape;
  /** `args` have been checked against `fields`. The result is given to the model as JSON. */
  run(args: Record<string, unknown>, caller: IToolCaller): Promise<unknown>;
}

export type IAgentTools = Readonly<Record<string, IAgentTool>>;

/** A feature's tools for agents. */
export interface IToolSet {
  all: IAgentTools;
  /**
   * The names of the tools that a thread can use now. It is offered no others. When the answer changes, call
   * `noteToolsChanged` in that commit.
   */
  usableBy(threadId: string): Promise<readonly string[]>;
}

/** Runs a call of a tool that a program gave the calling thread. */
export type IProgramToolRunner = (call: IAgentToolCall, caller: IToolCaller) => Promise<IAgentToolResult>;
