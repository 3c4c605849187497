// Denials hold in every permission mode through a `PreToolUse` hook, which the CLI calls for subagents too.

import { z } from 'zod';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IProviderSessionEvents } from '../port.ts';
import { describeCall, hookVerdict, type IToolCall } from '../port-denials.ts';
import { denialCannotHold, namesOfTool } from '../tool-names.ts';
import { optional, optionalFlag, optionalText } from '../wire.ts';
import { CLAUDE } from './cli.ts';
import type { ClaudeConnection } from './connection.ts';
import type { IResultFrame } from './frames.ts';

const InputSchema = z
  .object({ command: optionalText, file_path: optionalText, notebook_path: optionalText, path: optionalText })
  .catch({ command: undefined, file_path: undefined, notebook_path: undefined, path: undefined });
const CallSchema = z.object({
  tool_name: z.string(),
  tool_use_id: z.string(),
  tool_input: InputSchema,
  cwd: optionalText,
  agent_id: optionalText,
});
type ICall = z.infer<typeof CallSchema>;
type ITurnFinder = (agentId: string | undefined) => string | null;

const SettingsSchema = z.object({
  effective: z.object({ env: optional(z.object({ CLAUDE_CODE_SIMPLE: optionalText })) }),
});
const ListingSchema = z.object({ policy: z.object({ disabledByPolicy: optionalFlag }) });

function toToolCall({ tool_name: name, tool_input: input, cwd }: ICall, turnId: string | null): IToolCall {
  const { command = null, file_path: path = input.notebook_path ?? input.path } = input;
  // What an MCP tool means by these fields is its own affair.
  const isOwn = !name.startsWith('mcp__');
  return { turnId, cwd, tools: namesOfTool(name), command: isOwn ? command : null, files: isOwn && path ? [path] : [] };
}

/** The denials of one process: ours, and those that the CLI makes by itself. */
export class ClaudeDenials {
  readonly #connection: ClaudeConnection;
  readonly #events: IProviderSessionEvents;
  readonly #turnOf: ITurnFinder;
  /** The calls whose denial is known already, since a result lists them all. */
  readonly #accounted = new Set<string>();
  #isEnforcing = false;

  /** `turnOf` gives the turn that an agent works for, where no ID means the thread's own agent. */
  constructor(connection: ClaudeConnection, events: IProviderSessionEvents, turnOf: ITurnFinder) {
    this.#turnOf = turnOf;
    this.#connection = connection;
    this.#events = events;
  }

  async enforce(rules: readonly string[], env: IEnvironment): Promise<void> {
    if (this.#isEnforcing) return;
    const [settings, listing] = await Promise.all([
      this.#connection.control('get_settings').then((reply) => SettingsSchema.safeParse(reply).data),
      this.#connection.control('get_hooks_listing').then(
        (reply) => ListingSchema.safeParse(reply).data,
        () => undefined,
      ),
    ]);
    if (/^(1|true|yes|on)$/i.test(settings?.effective.env?.CLAUDE_CODE_SIMPLE ?? env.CLAUDE_CODE_SIMPLE ?? ''))
      throw denialCannotHold(CLAUDE.name, rules[0], 'CLAUDE_CODE_SIMPLE turns its hooks off');
    if (listing?.policy.disabledByPolicy)
      throw denialCannotHold(CLAUDE.name, rules[0], 'its managed settings set disableAllHooks');
    this.#isEnforcing = true;
  }

  /** Answers the hook. */
  async check(input: unknown): Promise<object> {
    if (!this.#isEnforcing) return {};
    const { data: call } = CallSchema.safeParse(input);
    if (!call) return hookVerdict('The call could not be checked against the denials.');
    const reason = await this.#events.checkCall(toToolCall(call, this.#turnOf(call.agent_id)));
    if (reason !== null) this.#accounted.add(call.tool_use_id);
    return hookVerdict(reason);
  }

  /** A request that is put to us is denied by a rule or a person, if at all. */
  asked(request: unknown): void {
    const id = (request as { tool_use_id?: unknown } | null)?.tool_use_id;
    if (typeof id === 'string') this.#accounted.add(id);
  }

  /** Reports what the CLI denied without asking, as it does in the mode `dontAsk`. */
  result({ permission_denials: denials }: IResultFrame): void {
    const turnId = this.#turnOf(undefined);
    for (const call of denials.flatMap((each) => CallSchema.safeParse(each).data ?? [])) {
      if (this.#accounted.has(call.tool_use_id)) continue;
      this.#accounted.add(call.tool_use_id);
      this.#events.denied({ turnId, title: describeCall(toToolCall(call, turnId)) });
    }
  }
}
