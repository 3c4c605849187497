import { isAbsolute, join } from 'node:path';
import type { RequestPermissionResponse } from '@agentclientprotocol/sdk';
import type {
  IApprovalOption,
  IApprovalPresentation,
  IApprovalResponse,
  IDecision,
} from '../../contracts/threads/approvals.ts';
import type { IProviderPrompt } from '../port.ts';
import type { IProposedEdit } from '../proposed-edits.ts';
import { CANCELLED } from './connection.ts';
import { textOf } from './content.ts';
import type { IDialect } from './dialects.ts';
import type { IPermissionRequest, IToolCall } from './frames.ts';
import { changesFiles, runsCommand } from './tool-calls.ts';

export const OPTION_KINDS: ReadonlyMap<string | undefined, IApprovalOption['kind']> = new Map([
  ['allow_once', 'allow-once'],
  ['allow_always', 'allow-always'],
  ['reject_once', 'reject-once'],
  ['reject_always', 'reject-always'],
]);

/**
 * Matches the label of an "always" option that lasts only for the session. The protocol does not say how long "always"
 * lasts, and some agents save it for good.
 */
const FOR_THIS_SESSION = /\b(for|in|during) (the rest of )?(this|the( current)?) session\b/i;

/**
 * The reply options that an agent offers. An option is mapped to a plain decision, such as `accept`, only when no other
 * option is of the same kind, and it means just what that decision does.
 */
function presentOptions(request: IPermissionRequest, dialect: IDialect): IApprovalOption[] {
  return request.options.map((option): IApprovalOption => {
    const { optionId: id, name } = option;
    const label = name?.trim() || id;
    const kind = OPTION_KINDS.get(option.kind) ?? 'unknown';
    const hasRival = request.options.some(
      (other) => other !== option && (other.kind === option.kind || other.optionId === id),
    );
    const isForSession = id === dialect.sessionOptionId || FOR_THIS_SESSION.test(label);
    const decisions: Partial<Record<IApprovalOption['kind'], IDecision>> = {
      'allow-once': 'accept',
      'reject-once': 'decline',
      ...(isForSession && { 'allow-always': 'acceptForSession' }),
    };
    return { id, label, kind, decision: hasRival ? null : (decisions[kind] ?? null) };
  });
}

/**
 * The protocol's form of a reply. A decline that matches no option cancels the request, which allows nothing and saves
 * nothing.
 */
export function answerWith({ options }: IApprovalPresentation, response: IApprovalResponse): RequestPermissionResponse {
  const option = options?.find(({ id, decision }) =>
    response.kind === 'option'
      ? id === response.optionId
      : response.kind === 'decision' && decision === response.decision,
  );
  return option ? { outcome: { outcome: 'selected', optionId: option.id } } : CANCELLED;
}

/**
 * The file edits that a tool call proposes. Some agents put the whole file in the protocol's diff, and others only a
 * part. A move does not say which of its paths is the destination, so it has no edits, and its input is shown.
 */
function editsOf(
  { kind, content = [] }: IToolCall,
  paths: readonly string[],
  { keepsLineEnds }: IDialect,
): IProposedEdit[] {
  if (kind === 'delete') return [...new Set(paths)].map((path) => ({ kind: 'delete', path }));
  if (kind === 'move') return [];
  return content.flatMap((each): IProposedEdit[] =>
    each?.type === 'diff'
      ? [
          {
            kind: 'replace',
            path: each.path,
            oldText: each.oldText ?? '',
            newText: each.newText,
            mayBeWhole: true,
            keepsLineEnds,
          },
        ]
      : [],
  );
}

/**
 * What to show of a permission request. `call` is the request's tool call, merged with the agent's earlier updates to
 * it.
 */
export function presentPermission(
  request: IPermissionRequest,
  call: IToolCall,
  dialect: IDialect,
  workspaceRoot: string,
): Pick<IProviderPrompt, 'kind' | 'presentation' | 'edits'> {
  // Not normalized: the rules treat a path with ".." in it as ambiguous.
  const absolute = (path: string): string => (isAbsolute(path) ? path : `${join(workspaceRoot, '/')}${path}`);
  const options = presentOptions(request, dialect);
  const offered = (['accept', 'acceptForSession'] as const).filter((each) =>
    options.some(({ decision }) => decision === each),
  );
  const shell = runsCommand(call) ? dialect.shellCallOf(call) : undefined;
  const paths = [...(call.locations ?? []), ...(call.content ?? [])].flatMap((each) =>
    each && 'path' in each ? absolute(each.path) : [],
  );
  const input = call.rawInput === undefined ? '' : JSON.stringify(call.rawInput, null, 2);
  const shared = {
    command: shell?.command ?? null,
    files: runsCommand(call) ? [] : [...new Set(paths)],
    decisions: [...offered, 'decline', 'cancel'] satisfies IDecision[],
    options,
    questions: [],
  };
  if (shell && !shell.isCwdAmbiguous) {
    const cwd = shell.cwd === undefined ? {} : { cwd: absolute(shell.cwd) };
    const presentation = { ...shared, ...cwd, title: `Run ${shell.command}`, detail: shell.command, tool: null };
    return { kind: 'command', presentation };
  }
  const edits = editsOf(call, paths, dialect);
  const detail = [input, textOf(call)].filter(Boolean).join('\n');
  if (changesFiles(call) && paths.length > 0) {
    const title = `${call.kind === 'move' ? 'Move' : 'Change'} ${shared.files.join(', ')}`;
    return { kind: 'file', edits, presentation: { ...shared, title, detail, tool: null } };
  }
  // A command or a file change that could not be parsed gets no tool name, so that no `tool:` rule can allow it.
  const tool = runsCommand(call) || changesFiles(call) ? null : (dialect.toolNameOf(call) ?? null);
  const presentation = { ...shared, title: call.title ?? 'Use a tool', detail, tool };
  return { kind: 'tool', edits, presentation: detail ? { ...presentation, input: detail } : presentation };
}
