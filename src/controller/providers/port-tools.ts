import type { IJsonSchema } from '../contracts/threads/settings.ts';

export interface IAgentToolDescriptor {
  name: string;
  description: string;
  inputSchema: IJsonSchema;
  isReadOnly: boolean;
}

export interface IAgentToolCall {
  /** The session whose agent made the call, as the provider's own connection shows it. Never take it from the model. */
  nativeId: string;
  name: string;
  arguments: unknown;
  /** The CLI's ID of the call. With it, a call that the CLI repeats changes nothing twice. */
  callId?: string | undefined;
}

/** `text` is JSON: the result, or `{"error": …}`. */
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

/** The tools through which agents delegate to each other, bound to one provider. Use `call` or `lease`. */
export interface IProviderAgentTools {
  descriptors: readonly IAgentToolDescriptor[];
  /** Runs a tool call. It never rejects: a failure comes back with `isError`. */
  call(call: IAgentToolCall): Promise<IAgentToolResult>;
  /**
   * Creates the command and the credential of an MCP server for one session. Pass a function as `nativeId` if the
   * server must be configured before the session has an ID.
   */
  lease(nativeId: string | (() => string)): IAgentToolsLease;
}
