import { z } from 'zod';
import { optionalText } from '../wire.ts';
import { textOf } from './content.ts';
import type { IHandshake, IToolCall } from './frames.ts';

/** The command and the folder of a shell tool call, as far as the agent reports them. */
export interface IShellCall {
  command: string;
  cwd?: string | undefined;
  /** The folder cannot be told for certain, so no rule may allow the command. */
  isCwdAmbiguous?: boolean;
}

/** The behaviour that the protocol leaves open, and in which agents differ. */
export interface IDialect {
  shellCallOf(call: IToolCall): IShellCall | undefined;
  /** A call's tool name, as `mcp__SERVER__TOOL` where the agent tells the server from the tool. */
  toolNameOf(call: IToolCall): string | undefined;
  /** Matches text that the agent inserts into a loaded conversation, and that nobody wrote. */
  replayNoise?: RegExp;
  /** The agent's `usage` covers only the turn's last model request. */
  countsLastRequestOnly?: boolean;
  /** Each start of the agent deletes the saved sessions of its folder that have no turn yet, open ones included. */
  dropsEmptySessions?: boolean;
  /** A call's input, which names its folder, can arrive after its permission request. */
  hasLateInput?: boolean;
  /** The ID of an `allow_always` option that is known to last for the session alone, though its label does not say so. */
  sessionOptionId?: string;
  /** The agent keeps a file's line ends when it writes it, whichever its diff shows. */
  keepsLineEnds?: boolean;
  /** `authenticate` deletes the saved credentials and rewrites the user's settings, so only the operator may ask for it. */
  signInReplacesAccount?: boolean;
}

const ShellInputSchema = z.object({ command: z.string(), cwd: optionalText, workdir: optionalText });
const GeminiToolSchema = z.object({
  'gemini-cli': z.object({ mcp: z.object({ server_name: z.string(), tool_name: z.string() }) }),
});

/** The dialect of an unknown agent. A call's title is for people, so it is never taken for a command. */
const PLAIN: IDialect = {
  shellCallOf({ rawInput }: IToolCall): IShellCall | undefined {
    const input = ShellInputSchema.safeParse(rawInput).data;
    return input && { command: input.command, cwd: input.workdir ?? input.cwd };
  },
  toolNameOf: ({ name, title }: IToolCall): string | undefined => name ?? title?.match(/^[\w.-]+$/)?.[0],
};

const GEMINI: IDialect = {
  /**
   * This agent puts the command in the call's title. For a command that runs in another folder, the call's content is
   * `[in FOLDER] (DESCRIPTION)`.
   */
  shellCallOf(call: IToolCall): IShellCall | undefined {
    const explanation = textOf(call);
    const cwd = explanation.match(/^\[in ([^\]]*)\]/)?.[1];
    const isCwdAmbiguous = cwd !== undefined && explanation.indexOf(']') !== explanation.lastIndexOf(']');
    return call.title === undefined ? undefined : { command: call.title, cwd, isCwdAmbiguous };
  },
  toolNameOf(call: IToolCall): string | undefined {
    const mcp = GeminiToolSchema.safeParse(call._meta).data?.['gemini-cli'].mcp;
    return mcp ? `mcp__${mcp.server_name}__${mcp.tool_name}` : call.toolCallId.match(/^([\w-]+?)__/)?.[1];
  },
  dropsEmptySessions: true,
  keepsLineEnds: true,
  signInReplacesAccount: true,
  replayNoise: /^<session_context>\n[\s\S]*|\[Function (Call|Response): [\w.:-]+\]/g,
};

const DIALECTS: ReadonlyMap<string | undefined, IDialect> = new Map([
  ['gemini-cli', GEMINI],
  ['OpenCode', { ...PLAIN, countsLastRequestOnly: true, hasLateInput: true, sessionOptionId: 'always' }],
  ['qwen-code', { ...PLAIN, signInReplacesAccount: true }],
]);

/** Chooses the dialect by the name that the agent reports, whatever its provider ID is. */
export function dialectOf({ agentInfo }: IHandshake): IDialect {
  return DIALECTS.get(agentInfo?.name) ?? PLAIN;
}
