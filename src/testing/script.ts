export interface IScriptedQuestion {
  question: string;
  options: string[];
  /** Whether several options may be chosen at once. Only Claude Code supports that. */
  allowsMultiple?: boolean;
}

/** Fields of the API's error body, by which a CLI tells errors of one status apart. */
export interface IScriptedError {
  type?: string;
  code?: string;
  message?: string;
}

/** One reply of the model. The same step works for every CLI, unless it says otherwise. */
export type IScriptStep = (
  | {
      kind: 'say';
      /** A list is streamed as one delta for each part. */
      text: string | string[];
      /** Keeps the stream open after the text, until this settles. */
      holdUntil?: Promise<unknown>;
      /** Why the Anthropic API says that the text ended, such as `max_tokens`. */
      stopReason?: string;
    }
  | {
      kind: 'command';
      command: string;
      /** Returns while the command is still running. */
      isBackground?: boolean;
      /**
       * Runs the command in Codex's sandbox, where it needs no approval. Without this, Codex asks. Claude Code decides
       * for itself.
       */
      isSandboxed?: boolean;
    }
  /** Creates a file. The path is relative to the workspace, or absolute. */
  | { kind: 'write'; path: string; content: string }
  /** Asks the user, and waits for the answer. ACP agents ask no questions. */
  | { kind: 'ask'; questions: IScriptedQuestion[] }
  /** Starts a subagent of Claude Code or Codex, which is answered by the script for `prompt`. */
  | {
      kind: 'subagent';
      prompt: string;
      /** Lowercase letters, digits and underscores. */
      name?: string;
      /**
       * Whether the next step runs at once. Otherwise the next step waits for the subagent, and has its answer as
       * `toolOutput`.
       */
      isBackground?: boolean;
    }
  /** Claude Code enters plan mode, writes this plan, and asks for its approval. */
  | { kind: 'plan'; text: string }
  /** Calls a tool of an MCP server or, without `server`, one of the CLI's own. Codex keeps some of those in a `namespace`, and its `exec` runs the JavaScript in `input.code`. */
  | { kind: 'tool'; name: string; server?: string; namespace?: string; input?: object }
  /** Calls one of the controller's agent tools, such as `hq_identity`. */
  | { kind: 'agent-tool'; name: string; input?: object }
  /** Gives the answer to a turn that has an output schema. */
  | { kind: 'json'; value: unknown }
  /** Says that a subscription's quota is used up until this time, in Unix milliseconds. */
  | { kind: 'quota'; resetsAt: number }
  /** Answers with this HTTP status. */
  | { kind: 'fail'; status: number; error?: IScriptedError }
  /** Streams the text, then drops the connection. */
  | { kind: 'cut'; text: string }
  /** Never answers. */
  | { kind: 'hang' }
) & {
  /** Holds the whole reply until this settles, so that a test can act in the middle of a turn without sleeping. */
  after?: Promise<unknown>;
};

/** One request that a CLI made of the model during a turn. */
export interface IModelRequest {
  provider: 'claude' | 'codex' | 'opencode' | 'gemini';
  model: string;
  /** The newest text from the user or, for a subagent, from the agent that started it. */
  prompt: string;
  /** How many steps the model has taken since that prompt. */
  step: number;
  /** The result of the last tool call, if the CLI made this request to deliver one. Otherwise null. */
  toolOutput: string | null;
  /** The request as it was sent. */
  body: unknown;
}

/** The replies to one prompt, in order, or a function that picks each. Past the end, the model says "Done." */
export type IScript = readonly IScriptStep[] | ((request: IModelRequest) => IScriptStep | undefined);
