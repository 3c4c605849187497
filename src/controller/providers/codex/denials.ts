// Parses the tool calls that `OwnHooks` reports, and decides which denials can be enforced on Codex.

import { z } from 'zod';
import { hookVerdict, type IToolCall } from '../port-denials.ts';
import { denialCannotHold, namesOfTool, toolPatternsIn } from '../tool-names.ts';
import { optional, optionalText } from '../wire.ts';
import { CODEX } from './cli.ts';
import type { IThreadState } from './notifications.ts';

const HookInputSchema = z.object({
  session_id: z.string(),
  agent_id: optionalText,
  cwd: optionalText,
  tool_name: z.string(),
  tool_use_id: z.string(),
  tool_input: optional(z.object({ command: optionalText, path: optionalText, workdir: optionalText })),
});
type IHookInput = z.infer<typeof HookInputSchema>;

const PATCHED_FILE = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$/gm;

/** Claude Code's tools whose work Codex does by other means, each with what to deny instead. */
const DONE_OTHERWISE: readonly [tools: RegExp, why: string][] = [
  [/^(Read|Grep|Glob)$/i, 'it reads files through commands. Deny file:PATH or tool:Bash instead'],
  [
    /^Web(Fetch|Search)?\*?$/i,
    'its model searches the web with no call that a hook sees. Set web_search in its own settings instead',
  ],
];

/**
 * Throws unless these denials can be enforced on a thread. `hasHook` says whether Codex runs our hook for that thread.
 */
export function requireEnforceable(rules: readonly string[], hasHook: boolean, isOnDaemon: boolean): void {
  if (isOnDaemon)
    throw denialCannotHold(CODEX.name, rules[0], 'the thread runs in the shared daemon, which takes no hook of ours');
  if (!hasHook)
    throw denialCannotHold(CODEX.name, rules[0], 'its settings or its managed requirements turn our hook off');
  for (const name of toolPatternsIn(rules)) {
    const why = DONE_OTHERWISE.find(([tools]) => tools.test(name))?.[1];
    if (why) throw denialCannotHold(CODEX.name, `tool:${name}`, why);
  }
}

function toToolCall({ tool_name: name, tool_input: input, cwd }: IHookInput, turnId: string | null): IToolCall {
  const { command = '', path, workdir } = input ?? {};
  const base = { turnId, cwd: workdir ?? cwd, command: null, files: [] };
  // The model can type into a running command with `write_stdin`, and Codex runs no hook for that input.
  if (name === 'Bash') return { ...base, tools: namesOfTool(name), command, takesTypedInput: true };
  if (name === 'apply_patch') {
    const files = [...command.matchAll(PATCHED_FILE)].map(([, file = '']) => file);
    return { ...base, tools: namesOfTool(name, 'Edit', 'Write'), files };
  }
  // Codex joins a tool's namespace to its name with no separator.
  const tools = namesOfTool(name.replace(/^(collaboration|multi_agent_v\d)/, ''));
  return { ...base, tools, files: name === 'view_image' && path ? [path] : [] };
}

/**
 * Answers Codex's `PreToolUse` hook, by checking a tool call of this thread or of one of its subagents against the
 * denials.
 */
export function answerHook(thread: IThreadState, given: unknown): Promise<object> | undefined {
  const { data: input } = HookInputSchema.safeParse(given);
  const ids = [thread.threadId, ...thread.subagents.ids];
  if (!input || !ids.some((id) => id === input.session_id || id === input.agent_id)) return undefined;
  const call = toToolCall(input, thread.turn?.identity.turnId ?? null);
  return thread.events.checkCall(call).then((reason: string | null): object => {
    // Codex has no item for a call that a hook blocks.
    if (reason !== null) {
      const own = input.agent_id ? thread.subagents.outputOf(input.agent_id) : thread.output;
      const text = `${call.command ?? [call.tools[0], ...call.files].join(' ')}\n${reason}`;
      const item = { kind: call.command === null ? 'tool' : 'command', text, outcome: 'denied' } as const;
      (own.hasSavedItem ? own : thread.output).addUnsaved(item, call.turnId, input.tool_use_id);
    }
    return hookVerdict(reason);
  });
}
