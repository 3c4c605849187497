// Parses the requests that the CLI sends for a person to answer, and builds the replies to them.

import { z } from 'zod';
import type { IApprovalPresentation, IApprovalResponse, IQuestion } from '../../contracts/threads/approvals.ts';
import { elicitationResult, presentElicitation } from '../elicitation.ts';
import type { IProviderPrompt } from '../port.ts';
import type { IProposedEdit } from '../proposed-edits.ts';
import { entryOf, knownMembers, optionalFlag, optionalText } from '../wire.ts';
import { asObject, asText } from './untyped-json.ts';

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
  auto_mode_unchecked: optionalFlag,
  decision_reason_type: optionalText,
  non_blocking: optionalFlag,
  agent_id: optionalText,
});
type IToolRequest = z.infer<typeof ToolRequestSchema>;

const ReplacementsSchema = z.array(
  z.object({ old_string: z.string(), new_string: z.string(), replace_all: optionalFlag }),
);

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

/**
 * The edits that a file tool would make. None for a notebook or for input that cannot be read, which is then shown as
 * it is.
 */
function editsOf({ tool_name: tool, input }: IToolRequest, path: string): IProposedEdit[] {
  if (tool === 'Write')
    return typeof input.content === 'string' ? [{ kind: 'write', path, content: input.content }] : [];
  const given = tool === 'MultiEdit' ? input.edits : [input];
  return (ReplacementsSchema.safeParse(given).data ?? []).map(({ old_string, new_string, replace_all }) => ({
    kind: 'replace',
    path,
    oldText: old_string,
    newText: new_string,
    isEverywhere: replace_all,
    takesLineEnd: true,
  }));
}

/**
 * Whether no rule may allow a request: the tool asks for a person, or auto mode has blocked the call or could not check
 * it.
 */
function needsPerson({ requires_user_interaction, auto_mode_unchecked, decision_reason_type }: IToolRequest): boolean {
  return Boolean(requires_user_interaction || auto_mode_unchecked || decision_reason_type === 'classifier');
}

/**
 * What to show of a request. The details come from the raw `native`, since parsing drops any field with an unexpected
 * shape.
 */
function present(
  request: IToolRequest,
  native: unknown,
): Pick<IProviderPrompt, 'kind' | 'presentation' | 'edits' | 'detailPath'> {
  const { subtype: _subtype, ...details } = asObject(native);
  const wholeInput = JSON.stringify(details.input, null, 2);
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
  const questions = tool === 'AskUserQuestion' ? readQuestions(request) : undefined;
  if (questions) {
    const title = questions.map(({ question }) => question).join(' ');
    return { kind: 'question', presentation: { ...base, title, decisions: ['decline'], questions } };
  }
  if (tool === 'ExitPlanMode') {
    const detail = asText(input.plan) || 'The agent has written no plan.';
    const presentation = { ...base, title: 'Approve this plan, and leave plan mode', detail };
    // The CLI reads the plan's file again once the plan is approved.
    return { kind: 'plan', presentation, detailPath: asText(input.planFilePath) ?? undefined };
  }
  const { command = null, file_path: path = input.notebook_path ?? input.path } = input;
  if (tool === 'Bash' && command) {
    const remark = input.dangerouslyDisableSandbox ? { remark: 'It asks to run outside its sandbox.' } : {};
    return { kind: 'command', presentation: { ...base, ...remark, title: `Run ${command}`, command } };
  }
  if (FILE_TOOLS.has(tool) && path) {
    const edits = editsOf(request, path);
    const presentation = { ...base, title: `Change ${path}`, files: [path] };
    return {
      kind: 'file',
      edits,
      presentation: edits.length > 0 ? presentation : { ...presentation, input: wholeInput },
    };
  }
  // An MCP tool may mean anything by `command` or `path`. For the CLI's other tools, rules must see those fields.
  if (tool.startsWith('mcp__')) return { kind: 'tool', presentation: { ...base, input: wholeInput } };
  return {
    kind: 'tool',
    presentation: {
      ...base,
      title: `${base.title} ${command ?? path ?? ''}`.trim(),
      input: wholeInput,
      command,
      files: path ? [path] : [],
    },
  };
}

function nativeResponse(
  request: IToolRequest,
  response: IApprovalResponse,
  message: string = 'The user declined this.',
): object {
  if (response.kind === 'answers') {
    const answers = Object.entries(response.answers).map(([question, chosen]) => [question, chosen.join(', ')]);
    return { behavior: 'allow', updatedInput: { ...request.input, answers: Object.fromEntries(answers) } };
  }
  return response.kind === 'decision' && response.decision === 'accept'
    ? { behavior: 'allow' }
    : { behavior: 'deny', message };
}

export interface IAnswerable
  extends Pick<IProviderPrompt, 'kind' | 'presentation' | 'edits' | 'detailPath' | 'isBlocking'> {
  /** Null for an elicitation, which names no tool call. */
  toolUseId: string | null;
  /** The subagent that asks, if one does. */
  agentId?: string | undefined;
  nativeResponse(response: IApprovalResponse, reason: string | undefined): object;
}

function readElicitation(native: unknown): IAnswerable | null {
  const { mode = 'form', mcp_server_name: serverName, message, requested_schema: schema, url } = asObject(native);
  const presentation = presentElicitation({ mode, serverName, message, schema, url }, native);
  const nativeResponse = elicitationResult;
  return presentation && { kind: 'elicitation', presentation, isBlocking: true, toolUseId: null, nativeResponse };
}

function readToolRequest(native: unknown): IAnswerable | null {
  const { data: request } = ToolRequestSchema.safeParse(native);
  if (!request) return null;
  const { kind, presentation, edits, detailPath } = present(request, native);
  return {
    kind,
    edits,
    detailPath,
    presentation: needsPerson(request) ? { ...presentation, needsPerson: true } : presentation,
    isBlocking: !request.non_blocking,
    toolUseId: request.tool_use_id,
    agentId: request.agent_id,
    nativeResponse: (response, reason) => nativeResponse(request, response, reason),
  };
}

/** The CLI's control requests that are put to a person, by subtype. */
export const REQUEST_READERS: Readonly<Record<string, (native: unknown) => IAnswerable | null>> = {
  can_use_tool: readToolRequest,
  elicitation: readElicitation,
};

/** Parses a request for a person. Null for a kind or a shape that we do not know, which is never guessed at. */
export function readRequest(native: unknown): IAnswerable | null {
  return entryOf(REQUEST_READERS, asText(asObject(native).subtype) ?? undefined)?.(native) ?? null;
}
