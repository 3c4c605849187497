import type { IJsonSchema } from '../contracts/threads/settings.ts';

export interface IAgentToolDescriptor {
  name: string;
  description: string;
  inputSchema: IJsonSchema;
  isReadOnly: boolean;
  /** True for a tool that a program gave the thread. A session that cannot offer it must not open. */
  isProgramTool?: boolean | undefined;
}

export interface IAgentToolCall {
  /** The session whose agent made the call, as the provider's own connection shows it. Never take it from the model. */
  nativeId: string;
  name: string;
  arguments: unknown;
  /** The CLI's ID of the call. With it, a call that the CLI repeats changes nothing twice. */
  callId?: string | undefined;
  /** Aborts when the agent no longer waits for the result. */
  signal?: AbortSignal | undefined;
}

/** What the model is told. From one of the controller's own tools, `text` is JSON: the result, or `{"error": …}`. */
export interface IAgentToolResult {
  text: string;
  isError: boolean;
}

/** How to start a stdio MCP server that offers the agent tools, and whose calls count as those of one session. */
export interface IAgentToolsLease {
  server: { name: string; command: string; args: string[]; env: Record<string, string> };
  /** Invalidates the server's credential, and removes its file. Safe to repeat. */
  revoke(): void;
}

/** The tools that the controller serves, bound to one provider. Use `call` or `lease`. */
export interface IProviderAgentTools {
  /**
   * All the tools through which agents delegate to each other, or none when the controller has them turned off. A
   * session's request says which its thread can use.
   */
  descriptors: readonly IAgentToolDescriptor[];
  /** Runs a tool call. It never rejects: a failure comes back with `isError`. */
  call(call: IAgentToolCall): Promise<IAgentToolResult>;
  /**
   * Creates the command and the credential of an MCP server for one session. Pass a function as `nativeId` if the
   * server must be configured before the session has an ID. The server lists `tools`, or else `descriptors`.
   */
  lease(nativeId: string | (() => string), tools?: readonly IAgentToolDescriptor[]): IAgentToolsLease;
}
