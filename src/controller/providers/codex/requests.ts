import { z } from 'zod';
import {
  DecisionSchema,
  type IApprovalPresentation,
  type IApprovalResponse,
  type IDecision,
  type IQuestion,
} from '../../contracts/threads/approvals.ts';
import { elicitationResult, presentElicitation } from '../elicitation.ts';
import type { IProviderPrompt } from '../port.ts';
import type { IProposedEdit } from '../proposed-edits.ts';
import { entryOf, knownMembers, optional, optionalFlag, optionalText } from '../wire.ts';
import type { IChange } from './items.ts';
import { unwrapShell } from './shell.ts';

/** A server request that a person can answer. */
export interface IAnswerable extends Pick<IProviderPrompt, 'kind' | 'isBlocking' | 'presentation' | 'edits'> {
  nativeResponse(response: IApprovalResponse): object;
}

const CommandSchema = z.object({
  kind: optionalText,
  cwd: optionalText,
  additionalPermissions: z.unknown().optional(),
  networkApprovalContext: z.unknown().optional(),
  command: optionalText,
  reason: optionalText,
  availableDecisions: optional(z.array(z.unknown())),
});
const PermissionsSchema = z.object({ permissions: z.record(z.string(), z.unknown()), reason: optionalText });
const ElicitationParamsSchema = z.looseObject({});
const FileSchema = z.object({ itemId: z.string(), reason: optionalText, grantRoot: optionalText });
const McpToolSchema = z.object({
  serverName: z.string(),
  message: z.string(),
  _meta: z.object({ codex_approval_kind: z.literal('mcp_tool_call'), tool_params: z.unknown().optional() }),
});
const QuestionsSchema = z.object({
  isBlocking: optionalFlag,
  questions: z
    .array(
      z.object({
        id: z.string(),
        header: optionalText,
        question: z.string(),
        isOther: optionalFlag,
        isSecret: optionalFlag,
        options: knownMembers(z.object({ label: z.string(), description: optionalText })),
      }),
    )
    .min(1),
});

function presentation(
  params: unknown,
  fields: Partial<IApprovalPresentation> & { title: string },
): IApprovalPresentation {
  const detail = JSON.stringify(params, null, 2);
  return { detail, command: null, files: [], tool: null, decisions: DecisionSchema.options, questions: [], ...fields };
}

function decisionOf(response: IApprovalResponse): IDecision {
  return response.kind === 'decision' ? response.decision : 'decline';
}

function decisionResponse(response: IApprovalResponse): object {
  return { decision: decisionOf(response) };
}

function permissionRequest(params: unknown): IAnswerable {
  const { permissions, reason } = PermissionsSchema.parse(params);
  const title = `Grant ${JSON.stringify(permissions, (_key, value) => value ?? undefined)}${reason ? ` (${reason})` : ''}`;
  return {
    kind: 'permission',
    isBlocking: true,
    presentation: presentation(params, { title, decisions: ['accept', 'acceptForSession', 'decline'] }),
    nativeResponse: (response: IApprovalResponse): object =>
      response.kind === 'permission' && response.decision === 'accept'
        ? { permissions, scope: response.scope }
        : { permissions: {}, scope: 'turn' },
  };
}

function elicitationRequest(params: unknown): IAnswerable | null {
  if (McpToolSchema.safeParse(params).success) return mcpToolApproval(params);
  const { mode, serverName, message, requestedSchema: schema, url, turnId } = ElicitationParamsSchema.parse(params);
  const shown = turnId ? presentElicitation({ mode, serverName, message, schema, url }, params) : null;
  return shown && { kind: 'elicitation', isBlocking: true, presentation: shown, nativeResponse: elicitationResult };
}

function commandApproval(params: unknown): IAnswerable {
  const {
    kind = 'command',
    command: wrapped,
    reason,
    availableDecisions: offered,
    ...extras
  } = CommandSchema.parse(params);
  const script = wrapped === undefined ? undefined : unwrapShell(wrapped);
  // A rule may match only an ordinary command. A request to type into a running command, or for extra permissions or
  // network access, does more than its text says.
  const isPlain = kind === 'command' && !extras.additionalPermissions && !extras.networkApprovalContext;
  const command = isPlain ? (script ?? null) : null;
  // Codex honours `decline` even when it does not list it.
  const decisions = DecisionSchema.options.filter((each) => each === 'decline' || (offered?.includes(each) ?? true));
  const title =
    command === null
      ? `Run ${script ?? 'a command'}, with more than its usual rights${reason ? `: ${reason}` : ''}`
      : `Run ${command}`;
  const rights = JSON.stringify(extras, (_key, value) => value ?? undefined, 2);
  return {
    kind: 'command',
    isBlocking: true,
    presentation: presentation(params, {
      title,
      command,
      cwd: extras.cwd,
      decisions,
      ...(isPlain ? reason && { remark: reason } : { input: rights }),
    }),
    nativeResponse: decisionResponse,
  };
}

/**
 * A change as a proposed edit. Codex gives an added file as its bare content, and ends a move's hunks with a line that
 * names its destination.
 */
function editOf({ path, diff, kind }: IChange): IProposedEdit {
  if (kind?.type === 'add') return { kind: 'write', path, content: diff };
  if (kind?.type === 'delete') return { kind: 'delete', path };
  const toPath = kind?.move_path;
  const ending = `\n\nMoved to: ${toPath}`;
  return { kind: 'patch', path, toPath, hunks: diff.endsWith(ending) ? diff.slice(0, -ending.length) : diff };
}

/** A request to change files. It names only the item, whose changes came earlier, when that item started. */
function fileApproval(params: unknown, changesOf: (itemId: string) => IChange[]): IAnswerable {
  const { itemId, reason, grantRoot } = FileSchema.parse(params);
  const changes = changesOf(itemId);
  const files = changes.flatMap(({ path, kind }) => (kind?.move_path ? [path, kind.move_path] : [path]));
  const remark = [reason, grantRoot && `It also asks to write anywhere in ${grantRoot}.`].filter(Boolean).join('\n');
  return {
    kind: 'file',
    isBlocking: true,
    presentation: presentation(params, {
      title: 'Change files that it has not named',
      files,
      ...(remark && { remark }),
    }),
    edits: changes.map(editOf),
    nativeResponse: decisionResponse,
  };
}

/** A request to call an MCP tool, which Codex sends as a form that has no fields. */
function mcpToolApproval(params: unknown): IAnswerable {
  const { message: title, serverName, _meta: meta } = McpToolSchema.parse(params);
  const input = JSON.stringify(meta.tool_params, null, 2);
  const tool = `mcp__${serverName}__${title.match(/tool "(.+)"/)?.[1] ?? ''}`;
  return {
    kind: 'tool',
    isBlocking: true,
    presentation: presentation(params, { title, tool, input, decisions: ['accept', 'decline', 'cancel'] }),
    nativeResponse: (response: IApprovalResponse): object => {
      const action = decisionOf(response);
      return { action, content: action === 'accept' ? {} : null };
    },
  };
}

function questionRequest(params: unknown): IAnswerable {
  const { isBlocking = true, questions: native } = QuestionsSchema.parse(params);
  const questions = native.map(
    ({ id, header = '', question, isOther = false, isSecret = false, options }): IQuestion => ({
      id,
      header,
      question,
      options: options.map(({ label, description = '' }) => ({ label, description })),
      allowsMultiple: false,
      allowsFreeText: isOther || options.length === 0,
      isSecret,
    }),
  );
  const title = questions.map(({ question }) => question).join(' ');
  return {
    kind: 'question',
    isBlocking,
    presentation: presentation(params, { title, decisions: ['decline'], questions }),
    nativeResponse: (response: IApprovalResponse): object => {
      const given = response.kind === 'answers' ? Object.entries(response.answers) : [];
      return { answers: Object.fromEntries(given.map(([id, answers]) => [id, { answers }])) };
    },
  };
}

type IRequestReader = (params: unknown, changesOf: (itemId: string) => IChange[]) => IAnswerable | null;

/** The server's requests that are put to a person, by method. */
export const REQUEST_READERS: Readonly<Record<string, IRequestReader>> = {
  'item/commandExecution/requestApproval': commandApproval,
  'item/fileChange/requestApproval': fileApproval,
  'item/tool/requestUserInput': questionRequest,
  'mcpServer/elicitation/request': elicitationRequest,
  'item/permissions/requestApproval': permissionRequest,
};

/** Parses a request for a person. Null for a kind or a shape that we do not know, which is never guessed at. */
export function readRequest(
  method: string,
  params: unknown,
  changesOf: (itemId: string) => IChange[],
): IAnswerable | null {
  try {
    return entryOf(REQUEST_READERS, method)?.(params, changesOf) ?? null;
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    return null;
  }
}
