// Enforces denials on Claude Code in every permission mode, through a `PreToolUse` hook that the CLI calls for
// subagents too.

import { homedir } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import picomatch from 'picomatch';
import { z } from 'zod';
import { keepRecent } from '../../../shared/base/recent.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IProviderSessionEvents, ISessionRequest } from '../port.ts';
import { describeCall, hookVerdict, type IToolCall } from '../port-denials.ts';
import { denialCannotHold, namesOfTool } from '../tool-names.ts';
import { optional, optionalFlag, optionalText } from '../wire.ts';
import { CLAUDE } from './cli.ts';
import type { ClaudeConnection } from './connection.ts';
import type { IGivenSettings } from './expansions.ts';
import { deniedGlobs, givenSettingsIn, includedFiles, skillSettings, turnSettings } from './expansions.ts';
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

const REMEMBERED_CALLS = 256;

/**
 * For each tool that reads files, a pattern of the shell commands that do the same work. Some builds of the CLI have no
 * other way to search.
 */
const READING_COMMANDS: Readonly<Record<string, RegExp>> = {
  Read: /(?:^|[;&(\n])\s*(?:cat|head|tail|less|more|nl|sed -n)\s+[^\s<>]/,
  Grep: /(?:^|[;&(\n])\s*(?:[eu]?grep|rg|git grep)\s/,
  Glob: /(?:^|[;&(\n])\s*(?:find|bfs|fd)\s/,
};

function toToolCall({ tool_name: name, tool_input: input, cwd }: ICall, turnId: string | null): IToolCall {
  const { command = null, file_path: path = input.notebook_path ?? input.path } = input;
  // An MCP tool may mean anything by `command` or `path`, so those fields count only for the CLI's own tools.
  const isOwn = !name.startsWith('mcp__');
  const standsFor = Object.entries(READING_COMMANDS).filter(([, pattern]) => isOwn && pattern.test(command ?? ''));
  const tools = namesOfTool(name, ...standsFor.map(([tool]) => tool));
  return { turnId, cwd, tools, command: isOwn ? command : null, files: isOwn && path ? [path] : [] };
}

/** The denials of one process: ours, and those that the CLI makes by itself. */
export class ClaudeDenials {
  readonly #connection: ClaudeConnection;
  readonly #events: IProviderSessionEvents;
  readonly #turnOf: ITurnFinder;
  /**
   * The IDs of the tool calls whose denial has been reported, or about which the CLI asked us. The CLI lists all denied
   * calls at the end of a turn, and these are skipped so that none is reported twice.
   */
  readonly #accounted = new Set<string>();
  /**
   * The folder of each recent tool call, by the call's ID. The CLI gives the folder to our `PreToolUse` hook, and
   * leaves it out of its requests for approval.
   */
  readonly #folders = new Map<string, string | undefined>();
  /**
   * The settings that a wrapper script gave the CLI with `--settings`. Undefined until we have checked that the CLI
   * runs hooks.
   */
  #givenSettings: IGivenSettings | undefined;
  #rules: readonly string[] = [];
  #deniedGlobs: string[] = [];

  /** `turnOf` gives the turn that an agent works for, where no ID means the thread's own agent. */
  constructor(connection: ClaudeConnection, events: IProviderSessionEvents, turnOf: ITurnFinder) {
    this.#turnOf = turnOf;
    this.#connection = connection;
    this.#events = events;
  }

  /** Makes these denials hold in place of any earlier ones, or throws the reason why they cannot. */
  async enforce(
    rules: readonly string[],
    { env, workspaceRoot }: Pick<ISessionRequest, 'env' | 'workspaceRoot'>,
  ): Promise<void> {
    if (isDeepStrictEqual(rules, this.#rules)) return;
    this.#givenSettings ??= await this.#requireHooks(rules[0], env);
    const globsOf = (rule: string): string[] => deniedGlobs(rule, workspaceRoot, env.HOME || homedir());
    const globs = rules.flatMap(globsOf);
    for (const path of globs.length > 0 ? await includedFiles(this.#connection) : []) {
      const rule = rules.find((each) => picomatch.isMatch(path, globsOf(each), { dot: true, nocase: true }));
      if (rule) throw denialCannotHold(CLAUDE.name, rule, `an instruction file, such as CLAUDE.md, includes ${path}`);
    }
    await this.#connection.control('apply_flag_settings', {
      settings: turnSettings(rules, globs, this.#givenSettings),
    });
    this.#rules = rules;
    this.#deniedGlobs = globs;
  }

  /** Keeps the next skill from including a denied file. Call it before the CLI expands one. */
  async beforeSkill(): Promise<void> {
    if (!this.#givenSettings || this.#deniedGlobs.length === 0) return;
    const settings = skillSettings(this.#deniedGlobs, this.#givenSettings);
    await this.#connection.control('apply_flag_settings', { settings });
  }

  /**
   * Answers the hook that Claude Code runs before a tool call. The controller checks each call even when `#rules` is
   * empty, since a thread that an agent opened inherits that agent's denials, including those added later.
   */
  async check(input: unknown): Promise<object> {
    const { data: call } = CallSchema.safeParse(input);
    if (!call) return hookVerdict(this.#rules.length > 0 ? 'The call could not be checked against the denials.' : null);
    keepRecent(this.#folders, call.tool_use_id, call.cwd, REMEMBERED_CALLS);
    const reason = await this.#events.checkCall(toToolCall(call, this.#turnOf(call.agent_id)));
    if (reason !== null) this.#accounted.add(call.tool_use_id);
    if (reason !== null || call.tool_name !== 'Skill') return hookVerdict(reason);
    return this.beforeSkill().then(
      () => hookVerdict(null),
      () => hookVerdict('The skill could not be held to the denials.'),
    );
  }

  /** The folder in which a call would run. */
  folderOf(toolUseId: string): string | undefined {
    return this.#folders.get(toolUseId);
  }

  /** Notes that the CLI has asked us about a call, so that a denial of it is not reported as the CLI's own. */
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

  async #requireHooks(rule: string | undefined, env: IEnvironment): Promise<IGivenSettings> {
    const [reply, listing] = await Promise.all([
      this.#connection.control('get_settings'),
      this.#connection.control('get_hooks_listing').then(
        (each) => ListingSchema.safeParse(each).data,
        () => undefined,
      ),
    ]);
    const isSimple = SettingsSchema.safeParse(reply).data?.effective.env?.CLAUDE_CODE_SIMPLE ?? env.CLAUDE_CODE_SIMPLE;
    if (/^(1|true|yes|on)$/i.test(isSimple ?? ''))
      throw denialCannotHold(CLAUDE.name, rule, 'CLAUDE_CODE_SIMPLE turns its hooks off');
    if (listing?.policy.disabledByPolicy)
      throw denialCannotHold(CLAUDE.name, rule, 'its managed settings set disableAllHooks');
    return givenSettingsIn(reply);
  }
}
