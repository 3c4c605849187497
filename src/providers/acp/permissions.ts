import { isAbsolute, join } from 'node:path';
import type { RequestPermissionResponse } from '@agentclientprotocol/sdk';
import type { IDecision } from '../../contracts/approvals.ts';
import type { IProviderPrompt } from '../port.ts';
import { CANCELLED } from './connection.ts';
import type { IDialect } from './dialects.ts';
import type { IPermissionRequest, IToolCall } from './frames.ts';
import { changesFiles, describeDiffs, diffsOf, textOf } from './tool-calls.ts';

const OPTION_KINDS: Partial<Record<IDecision, string>> = {
  accept: 'allow_once',
  acceptForSession: 'allow_always',
  decline: 'reject_once',
};

/** Of several options of one kind, the last: agents put the widest first. Without one, the request is cancelled. */
export function answerWith({ options }: IPermissionRequest, decision: IDecision): RequestPermissionResponse {
  const option = options.findLast(({ kind }) => kind === OPTION_KINDS[decision]);
  return option ? { outcome: { outcome: 'selected', optionId: option.optionId } } : CANCELLED;
}

/** `call` is the request's own, with what the agent said of it elsewhere. */
export function presentPermission(
  request: IPermissionRequest,
  call: IToolCall,
  dialect: IDialect,
  workspaceRoot: string,
): Pick<IProviderPrompt, 'kind' | 'presentation'> {
  // Not normalized: the rules treat a path with ".." in it as ambiguous.
  const absolute = (path: string): string => (isAbsolute(path) ? path : `${join(workspaceRoot, '/')}${path}`);
  const offered = (['accept', 'acceptForSession'] as const).filter((each) => answerWith(request, each) !== CANCELLED);
  const shell = call.kind === 'execute' ? dialect.shellCallOf(call) : undefined;
  const paths = [...(call.locations ?? []), ...(call.content ?? [])].flatMap((each) =>
    each && 'path' in each ? absolute(each.path) : [],
  );
  const input = call.rawInput === undefined ? '' : JSON.stringify(call.rawInput, null, 2);
  const shared = {
    command: shell?.command ?? null,
    files: call.kind === 'execute' ? [] : [...new Set(paths)],
    decisions: [...offered, 'decline', 'cancel'] satisfies IDecision[],
    questions: [],
  };
  if (shell && !shell.isCwdAmbiguous) {
    const cwd = shell.cwd === undefined ? {} : { cwd: absolute(shell.cwd) };
    const presentation = { ...shared, ...cwd, title: `Run ${shell.command}`, detail: shell.command, tool: null };
    return { kind: 'command', presentation };
  }
  const detail = describeDiffs(diffsOf(call, workspaceRoot)) || [input, textOf(call)].filter(Boolean).join('\n');
  if (changesFiles(call) && paths.length > 0)
    return {
      kind: 'file',
      presentation: { ...shared, title: `Change ${shared.files.join(', ')}`, detail, tool: null },
    };
  // A rule for tools must not allow a command or a change that could not be read.
  const tool = call.kind === 'execute' || changesFiles(call) ? null : (dialect.toolNameOf(call) ?? null);
  return { kind: 'tool', presentation: { ...shared, title: call.title ?? 'Use a tool', detail, tool } };
}
