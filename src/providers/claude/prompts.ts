import { z } from 'zod';
import type { IApprovalPresentation, IApprovalResponse, IQuestion } from '../../contracts/approvals.ts';
import type { HqError } from '../../contracts/errors.ts';
import { deferred, type IDeferred } from '../../platform/async.ts';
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
  input: z.looseObject({ command: optionalText, file_path: optionalText, notebook_path: optionalText }),
  requires_user_interaction: optionalFlag,
  agent_id: optionalText,
});
type IToolRequest = z.infer<typeof ToolRequestSchema>;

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
  const { command, file_path: path = input.notebook_path } = input;
  if (tool === 'Bash' && command)
    return { kind: 'command', presentation: { ...base, title: `Run ${command}`, command } };
  if (FILE_TOOLS.has(tool) && path)
    return { kind: 'file', presentation: { ...base, title: `Change ${path}`, files: [path] } };
  return { kind: 'tool', presentation: base };
}

function nativeResponse(request: IToolRequest, response: IApprovalResponse): object {
  if (response.kind === 'answers') {
    const answers = Object.entries(response.answers).map(([question, chosen]) => [question, chosen.join(', ')]);
    return { behavior: 'allow', updatedInput: { ...request.input, answers: Object.fromEntries(answers) } };
  }
  return response.decision === 'accept'
    ? { behavior: 'allow' }
    : { behavior: 'deny', message: 'The user declined this.' };
}

interface IOpenPrompt {
  request: IToolRequest;
  turnId: string | null;
  acknowledgement?: IDeferred<void>;
}

/** The permission requests of one process. A reply counts as acknowledged when the tool's result comes back. */
export class ClaudePrompts {
  readonly #open = new Map<string, IOpenPrompt>();
  readonly #connection: ClaudeConnection;
  readonly #events: IProviderSessionEvents;

  constructor(connection: ClaudeConnection, events: IProviderSessionEvents) {
    this.#connection = connection;
    this.#events = events;
  }

  receive(id: string, native: unknown, currentTurnId: string | null): void {
    const { data: request } = ToolRequestSchema.safeParse(native);
    const presented = request && present(request);
    if (!request || !presented) {
      this.#connection.respond(id, { error: 'jg-agent-hq does not support this request.' });
      return;
    }
    // A subagent runs in the background, so its request can outlive the turn that launched it.
    const turnId = request.agent_id ? null : currentTurnId;
    this.#open.set(id, { request, turnId });
    this.#events.prompt({ id, turnId, isBlocking: true, ...presented });
  }

  async reply(id: string, response: IApprovalResponse): Promise<void> {
    const prompt = this.#open.get(id);
    if (!prompt) throw promptGone(CLAUDE, true);
    prompt.acknowledgement = deferred();
    this.#connection.respond(id, { response: nativeResponse(prompt.request, response) });
    return prompt.acknowledgement.promise;
  }

  toolFinished(toolUseId: string): void {
    for (const [id, { request, acknowledgement }] of this.#open) {
      if (request.tool_use_id !== toolUseId) continue;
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
