// Describes an approval as a permission request: all that accepting it would allow, and the replies that it takes.

import type { PermissionOption, ToolCallContent, ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk';
import { revealed, revealedLine } from '../../shared/base/revealed.ts';
import type { IPendingApproval, IReplyAnswer } from '../client/index.ts';
import type { IApprovalKind, IApprovalOption, IFileChange } from '../contracts/threads/approvals.ts';
import { headingOf, revealedDiff } from '../contracts/threads/file-changes.ts';
import type { ConversationView, IOpenCall } from './conversation-view.ts';
import { diffsOfHunks } from './diffs.ts';
import { fenced, textContent } from './editor.ts';

/** One button of a permission request, with the reply that it stands for. */
export interface IChoice extends PermissionOption {
  answer: IReplyAnswer;
}

export const DECLINE: IChoice = { optionId: 'decline', name: 'Decline', kind: 'reject_once', answer: 'decline' };
export const ALLOW: IChoice = { optionId: 'accept', name: 'Allow', kind: 'allow_once', answer: 'accept' };

const TOOL_KINDS: Partial<Record<IApprovalKind, ToolKind>> = { command: 'execute', file: 'edit', plan: 'switch_mode' };

/** An option of an unknown kind is left out, since an editor may choose by the kind alone. */
const OPTION_KINDS: Partial<Record<IApprovalOption['kind'], PermissionOption['kind']>> = {
  'allow-once': 'allow_once',
  'allow-always': 'allow_always',
  'reject-once': 'reject_once',
  'reject-always': 'reject_always',
};

/** The buttons for a command, a file change, a tool call, a plan or further permissions. One always declines. */
export function choicesFor({ presentation: { options, decisions, alwaysRules } }: IPendingApproval): IChoice[] {
  const own = (options ?? []).flatMap(({ id, label, kind: ownKind }): IChoice[] => {
    const kind = OPTION_KINDS[ownKind];
    return kind ? [{ optionId: `agent:${id}`, name: revealedLine(label), kind, answer: { optionId: id } }] : [];
  });
  if (own.length > 0) return own.some(({ kind }) => kind === 'reject_once') ? own : [...own, DECLINE];
  const lasting = (answer: 'always' | 'acceptForSession', name: string): IChoice[] => [
    { optionId: answer, name, kind: 'allow_always', answer },
  ];
  return [
    ...(decisions.includes('accept') ? [ALLOW] : []),
    ...(alwaysRules ? lasting('always', 'Always allow in this thread') : []),
    ...(decisions.includes('acceptForSession')
      ? lasting('acceptForSession', 'Allow similar calls in this session')
      : []),
    DECLINE,
  ];
}

/**
 * The call that an approval is for, if exactly one fits. An approval does not name its call, so this compares their
 * commands, files or tools.
 */
export function findCall({ kind, presentation }: IPendingApproval, view: ConversationView): IOpenCall | undefined {
  const { command, files, tool } = presentation;
  const fits = ({ item, locations, name }: IOpenCall): boolean => {
    if (command !== null) return item.text === command || item.text.includes(`"command":${JSON.stringify(command)}`);
    if (kind === 'file') return files.length > 0 && locations?.[0]?.path === view.resolvePath(files[0] ?? '');
    return kind === 'question' ? item.kind === 'question' : name === tool;
  };
  const [first, second] = view.openCalls().filter(fits);
  return second ? undefined : first;
}

function describeChange(change: IFileChange, view: ConversationView): ToolCallContent[] {
  const { action, path, notes, diff } = change;
  // A diff alone does not show that a file is moved or deleted.
  const isHeaded = action === 'move' || action === 'delete' || diff === '';
  const remarks = [...(isHeaded ? [headingOf(change)] : []), ...notes].map(revealedLine);
  return [
    ...(remarks.length > 0 ? [textContent(fenced(remarks.join('\n')))] : []),
    ...diffsOfHunks(view.resolvePath(path), revealedDiff(change), action === 'create'),
  ];
}

/** The tool call to show with an approval. Characters that a screen does not draw are written as escapes. */
export function describeApproval(
  approval: IPendingApproval,
  toolCallId: string,
  view: ConversationView,
): ToolCallUpdate {
  const {
    title,
    detail,
    command,
    cwd,
    input,
    remark,
    files,
    changes = [],
    questions,
    elicitation,
  } = approval.presentation;
  const options = questions.flatMap(({ question, options }) => [
    question,
    ...options.map(
      ({ label, description }) => `- ${label}${description && description !== label ? `: ${description}` : ''}`,
    ),
  ]);
  const isInDetail = command === null && changes.length === 0 && questions.length === 0 && !input && !elicitation;
  const texts = [
    command,
    cwd !== undefined && cwd !== view.resolvePath('.') && `In ${cwd}`,
    remark,
    isInDetail ? detail : input,
    options.join('\n'),
    elicitation && [elicitation.message, ...(elicitation.mode === 'url' ? [elicitation.url] : [])].join('\n'),
  ];
  return {
    toolCallId,
    title: revealedLine(title),
    kind: TOOL_KINDS[approval.kind] ?? 'other',
    status: 'pending',
    locations: files.map((path) => ({ path: view.resolvePath(path) })),
    content: [
      ...texts.flatMap((text) => (text ? textContent(fenced(revealed(text))) : [])),
      ...changes.flatMap((change) => describeChange(change, view)),
    ],
    ...(command !== null && { rawInput: { command } }),
  };
}
