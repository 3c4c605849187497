import { z } from 'zod';
import type { IApprovalPresentation, IApprovalResponse, IQuestion } from '../../contracts/approvals.ts';
import type { HqError } from '../../contracts/errors.ts';
import { deferred, type IDeferred } from '../../platform/async.ts';
import { elicitationResult, presentElicitation } from '../elicitation.ts';
import { promptGone } from '../native-cli.ts';
import type { IProviderPrompt, IProviderSessionEvents } from '../port.ts';
import { knownMembers, optionalFlag, optionalText } from '../wire.ts';
import { CLAUDE } from './cli.ts';
import type { ClaudeConnection } from './connection.ts';

const FILE_TOOLS = new Set(['Write', 'Edit', 'MultiEdit', 'NotebookEdit']);

const ToolRequestSchema = z.looseObject({
  subtype: z.literal('can_use_tool'),
  tool_name: z.string(),
  tool_use_id: z.string(),
  input: z.looseObject({
    command: optionalText,
    file_path: optionalText,
    notebook_path: optionalText,
    path: optionalText,
  }),
  requires_user_interaction: optionalFlag,
  agent_id: optionalText,
});
type IToolRequest = z.infer<typeof ToolRequestSchema>;

const ElicitationRequestSchema = z.looseObject({ subtype: z.literal('elicitation') });

const QuestionsSchema = z
  .array(
    z.object({
      question: z.string(),
      header: optionalText,
      multiSelect: optionalFlag,
      options: knownMembers(z.object({ label: z.string(), description: optionalText })),
    }),
  )
  .min(1);

function readQuestions(request: IToolRequest): IQuestion[] | undefined {
  return QuestionsSchema.safeParse(request.input.questions).data?.map(
    ({ question, header = '', multiSelect = false, options }): IQuestion => ({
      // The CLI keys the answers by the question's own text.
      id: question,
      header,
      question,
      options: options.map(({ label, description = '' }) => ({ label, description })),
      allowsMultiple: multiSelect,
      allowsFreeText: true,
      isSecret: false,
    }),
  );
}

function describeEdit({ old_string: before, new_string, content: after = new_string }: IToolRequest['input']): string {
  const mark = (sign: string, text: unknown): string =>
    typeof text === 'string' ? `${text.replace(/\n$/, '').replace(/^/gm, sign)}\n` : '';
  return mark('-', before) + mark('+', after);
}

/** Null for an interactive card that a plain yes or no cannot stand in for. */
function present(request: IToolRequest): Pick<IProviderPrompt, 'kind' | 'presentation'> | null {
  const { subtype: _subtype, ...details } = request;
  const { tool_name: tool, input } = request;
  const base: IApprovalPresentation = {
    title: `Use ${tool}`,
    detail: JSON.stringify(details, null, 2),
    command: null,
    files: [],
    tool,
    decisions: ['accept', 'decline'],
    questions: [],
  };
  if (request.requires_user_interaction) {
    const questions = tool === 'AskUserQuestion' ? readQuestions(request) : undefined;
    const title = questions?.map(({ question }) => question).join(' ') ?? '';
    return questions ? { kind: 'question', presentation: { ...base, title, decisions: ['decline'], questions } } : null;
  }
  const { command = null, file_path: path = input.notebook_path ?? input.path } = input;
  if (tool === 'Bash' && command)
    return { kind: 'command', presentation: { ...base, title: `Run ${command}`, command } };
  if (FILE_TOOLS.has(tool) && path)
    return {
      kind: 'file',
      presentation: { ...base, title: `Change ${path}`, files: [path], detail: describeEdit(input) + base.detail },
    };
  // What an MCP tool means by these fields is its own affair. In the CLI's other tools, rules must see them.
  if (tool.startsWith('mcp__')) return { kind: 'tool', presentation: base };
  return {
    kind: 'tool',
    presentation: {
      ...base,
      title: `${base.title} ${command ?? path ?? ''}`.trim(),
      command,
      files: path ? [path] : [],
    },
  };
}

function nativeResponse(request: IToolRequest, response: IApprovalResponse): object {
  if (response.kind === 'answers') {
    const answers = Object.entries(response.answers).map(([question, chosen]) => [question, chosen.join(', ')]);
    return { behavior: 'allow', updatedInput: { ...request.input, answers: Object.fromEntries(answers) } };
  }
  return response.kind === 'decision' && response.decision === 'accept'
    ? { behavior: 'allow' }
    : { behavior: 'deny', message: 'The user declined this.' };
}

interface IAnswerable extends Pick<IProviderPrompt, 'kind' | 'presentation'> {
  /** Null for an elicitation, which names no tool call. */
  toolUseId: string | null;
  subagentId: string | undefined;
  nativeResponse(response: IApprovalResponse): object;
}

function readRequest(native: unknown): IAnswerable | null {
  const { data: form } = ElicitationRequestSchema.safeParse(native);
  if (form) {
    const { mode = 'form', mcp_server_name: serverName, message, requested_schema: schema, url } = form;
    const presentation = presentElicitation({ mode, serverName, message, schema, url }, native);
    return (
      presentation && {
        kind: 'elicitation',
        presentation,
        toolUseId: null,
        subagentId: undefined,
        nativeResponse: elicitationResult,
      }
    );
  }
  const { data: request } = ToolRequestSchema.safeParse(native);
  const presented = request && present(request);
  if (!request || !presented) return null;
  return {
    ...presented,
    toolUseId: request.tool_use_id,
    subagentId: request.agent_id,
    nativeResponse: (response) => nativeResponse(request, response),
  };
}

interface IOpenPrompt {
  request: IAnswerable;
  turnId: string | null;
  acknowledgement?: IDeferred<void>;
}

/** The permission requests of one process. A reply counts as acknowledged when the tool's result comes back. */
export class ClaudePrompts {
  readonly #open = new Map<string, IOpenPrompt>();
  /** For each task at work, the turn that launched it. */
  readonly #launchingTurns = new Map<string, string>();
  readonly #connection: ClaudeConnection;
  readonly #events: IProviderSessionEvents;

  constructor(connection: ClaudeConnection, events: IProviderSessionEvents) {
    this.#connection = connection;
    this.#events = events;
  }

  get isWaiting(): boolean {
    return this.#open.size > 0;
  }

  /** With no turn, the task is forgotten. */
  noteTask(taskId: string, turnId: string | undefined): void {
    if (turnId) this.#launchingTurns.set(taskId, turnId);
    else this.#launchingTurns.delete(taskId);
  }

  receive(id: string, native: unknown, currentTurnId: string | null): void {
    // A repeated `initialize` replays the requests that are still open.
    if (this.#open.has(id)) return;
    const request = readRequest(native);
    if (!request) {
      this.#connection.respond(id, { error: 'jg-agent-hq does not support this request.' });
      return;
    }
    // A subagent runs in the background, so its request can outlive the turn that launched it.
    const turnId = request.subagentId ? null : currentTurnId;
    const originTurnId = turnId ?? this.#launchingTurns.get(request.subagentId ?? '') ?? null;
    this.#open.set(id, { request, turnId });
    this.#events.prompt({
      id,
      turnId,
      originTurnId,
      isBlocking: true,
      kind: request.kind,
      presentation: request.presentation,
    });
  }

  async reply(id: string, response: IApprovalResponse): Promise<void> {
    const prompt = this.#open.get(id);
    if (!prompt) throw promptGone(CLAUDE, true);
    prompt.acknowledgement = deferred();
    this.#connection.respond(id, { response: prompt.request.nativeResponse(response) });
    return prompt.acknowledgement.promise;
  }

  /** An elicitation has no tool result to go by. The CLI's echo of our response shows that it read it. */
  echoed(id: string): void {
    const prompt = this.#open.get(id);
    if (prompt?.request.toolUseId !== null || !prompt.acknowledgement) return;
    this.#open.delete(id);
    prompt.acknowledgement.resolve();
  }

  toolFinished(toolUseId: string): void {
    for (const [id, { request, acknowledgement }] of this.#open) {
      if (request.toolUseId !== toolUseId) continue;
      if (acknowledgement) this.#open.delete(id);
      acknowledgement?.resolve();
      this.expire(id);
    }
  }

  expire(id: string, error: HqError = promptGone(CLAUDE, false)): void {
    const prompt = this.#open.get(id);
    if (!prompt) return;
    this.#open.delete(id);
    prompt.acknowledgement?.reject(error);
    this.#events.promptExpired(id);
  }

  expireTurn(turnId: string): void {
    for (const [id, prompt] of this.#open) if (prompt.turnId === turnId) this.expire(id);
  }

  expireAll(error: HqError): void {
    for (const id of this.#open.keys()) this.expire(id, error);
  }
}
