/** A call that an agent is about to make, whether or not its CLI would ask about it. */
export interface IToolCall {
  turnId: string | null;
  /** Every name that the tool goes by. The first is the one to show. */
  tools: [string, ...string[]];
  command: string | null;
  /** The files that the call would read or change. */
  files: string[];
  /**
   * Whether the agent can type into the running command unchecked. If the command starts a shell, any `command:` or
   * `file:` denial blocks it, since anything could be typed there.
   */
  takesTypedInput?: boolean;
  /** Where relative paths start. */
  cwd: string | undefined;
}

export interface IDenialEvents {
  /**
   * Once `enforceDenials` has been called, ask this before every call of the agent and of its subagents. Null lets the
   * call go on to the CLI's own checks. Text means that it must not run, and is what to tell the model. It never rejects.
   */
  checkCall(call: IToolCall): Promise<string | null>;
  /** The CLI refused a call by itself, without asking. */
  denied(denial: { turnId: string | null; title: string }): void;
}

export interface ISessionDenials {
  /**
   * Called before each turn for which there are denials. It resolves once every call will go through `checkCall`, and
   * otherwise rejects with the reason. Without this method, such a turn is refused.
   */
  enforceDenials?(rules: readonly string[]): Promise<void>;
  /** Called in place of `enforceDenials` before a turn that has none. */
  liftDenials?(): Promise<void>;
  /** Answers `jg-agent-hq agent-hook`, which its CLI has run as a hook. Undefined when the input is another session's. */
  answerHook?(input: unknown): Promise<object> | undefined;
}

/**
 * The start of the text that the model gets for a denied call. Readers of saved history use it to tell a denied call
 * from a failed one.
 */
export const DENIAL_PREFIX = 'Denied by the rule';

/** The output of a `PreToolUse` hook, which Claude Code and Codex spell alike. */
export function hookVerdict(reason: string | null): object {
  if (reason === null) return {};
  const verdict = { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: reason };
  return { hookSpecificOutput: verdict };
}

export function describeCall({ tools: [tool], command, files }: IToolCall): string {
  return command === null ? `Use ${tool} ${files.join(', ')}`.trim() : `Run ${command}`;
}
