import { z } from 'zod';
import { editedFile, type IFileDiff, wholeFile, withoutDiff } from '../diffs.ts';
import type { IItemContent } from '../stored-items.ts';
import { entryOf, knownMembers, optional, optionalNumber, optionalText } from '../wire.ts';
import { IGNORED_ITEMS } from './ignored-messages.ts';
import { firstText, joinTextParts } from './mentions.ts';
import { unwrapShell } from './shell.ts';

const ChangeSchema = z.object({
  path: z.string(),
  diff: z.string().catch(''),
  kind: optional(z.object({ type: z.string(), move_path: optionalText })),
});
export type IChange = z.infer<typeof ChangeSchema>;

/** A part of a user's message or of a tool's result. */
export const PartSchema = z.object({
  type: z.string(),
  text: optionalText,
  path: optionalText,
  url: optionalText,
  imageUrl: optionalText,
  data: optionalText,
});
export type IPart = { type: string } & Partial<z.infer<typeof PartSchema>>;

export const ItemSchema = z.object({
  type: z.string(),
  id: z.string(),
  status: optionalText,
  text: optionalText,
  phase: optionalText,
  clientId: optionalText,
  content: knownMembers(PartSchema),
  command: optionalText,
  aggregatedOutput: optionalText,
  exitCode: optionalNumber,
  durationMs: optionalNumber,
  changes: knownMembers(ChangeSchema),
  server: optionalText,
  tool: optionalText,
  arguments: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.unknown().optional(),
  contentItems: knownMembers(PartSchema),
  query: optionalText,
  receiverThreadIds: knownMembers(z.string()),
  path: optionalText,
  delivery: optionalText,
  questions: knownMembers(z.object({ title: z.string(), options: knownMembers(z.string()) })),
  kind: optionalText,
  agentThreadId: optionalText,
  agentPath: optionalText,
  prompt: optionalText,
  name: optionalText,
  output: z.unknown().optional(),
  fragments: knownMembers(z.object({ text: z.string() })),
  review: optionalText,
  revisedPrompt: optionalText,
  savedPath: optionalText,
});
export type IItem = z.infer<typeof ItemSchema>;

/** What Codex puts in place of the middle of a long output. */
const CUT_OUTPUT = /(…|\.\.\.) ?[\w ]{0,40}(truncated|omitted)[\w ]{0,40}(…|\.\.\.)/;

const OUTCOMES: Partial<Record<string, IItemContent['outcome']>> = {
  completed: 'succeeded',
  failed: 'failed',
  declined: 'denied',
  interrupted: 'failed',
};

const COLLABORATION_TITLES: Partial<Record<string, string>> = {
  spawnAgent: 'Start a subagent',
  sendInput: 'Send a subagent a message',
  sendMessage: 'Send a subagent a message',
  followupTask: 'Give a subagent another task',
  resumeAgent: 'Resume a subagent',
  interruptAgent: 'Interrupt a subagent',
  closeAgent: 'Close a subagent',
  listAgents: 'List the subagents',
  wait: 'Wait for subagents',
};

/** A change's diff. Codex gives an added or deleted file as its bare content, and an edit as hunks. */
export function diffOf({ path, diff, kind }: IChange): IFileDiff {
  if (kind?.type === 'add' || kind?.type === 'delete') return wholeFile(path, diff, kind.type === 'add' ? '+' : '-');
  return editedFile(path, diff.slice(Math.max(0, diff.indexOf('@@'))));
}

export function describeChanges(changes: readonly IChange[]): string {
  return changes.map((change) => `${change.path}\n${diffOf(change).diff}`).join('\n');
}

export function describeDeclined({ command, changes }: IItem): string {
  return command ? `Run ${unwrapShell(command)}` : `Change ${changes.map(({ path }) => path).join(', ')}`;
}

function outcomeOf({ status = '' }: IItem): IItemContent['outcome'] {
  return OUTCOMES[status] ?? null;
}

function presentToolCall(item: IItem): IItemContent {
  const name = [item.server, item.tool].filter(Boolean).join('.');
  return { kind: 'tool', text: `${name} ${JSON.stringify(item.arguments)}`, outcome: outcomeOf(item) };
}

/** The subagents that an item starts, or gives more work. */
export function subagentsNamedIn({ agentThreadId, receiverThreadIds }: IItem): string[] {
  return agentThreadId ? [agentThreadId] : receiverThreadIds;
}

/** A subagent's name, which is the last part of its agent path, such as `/root/worker`. */
export function subagentNameIn({ agentPath }: Pick<IItem, 'agentPath'>): string | undefined {
  return agentPath?.split('/').at(-1);
}

/** Presents a subagent's activity, with no outcome, since Codex reports a subagent that failed as completed too. */
function presentSubagentActivity(item: IItem): IItemContent {
  const name = subagentNameIn(item) ?? 'subagent';
  if (item.kind === 'started') return { kind: 'subagent', text: name, subagentId: item.agentThreadId };
  const event = { interacted: 'was sent a message', interrupted: 'was interrupted', completed: 'has ended' };
  return { kind: 'notice', text: `Subagent ${name} ${event[item.kind as keyof typeof event] ?? item.kind}.` };
}

/** A call of the `collaboration` tools. With older models, starting a subagent is one of those. */
function presentCollaboration(item: IItem): IItemContent {
  const { tool = '', prompt, receiverThreadIds } = item;
  const [subagentId] = receiverThreadIds;
  if (tool === 'spawnAgent' && subagentId) return { kind: 'subagent', text: prompt ?? 'subagent', subagentId };
  const text = [COLLABORATION_TITLES[tool] ?? tool, prompt].filter(Boolean).join('\n');
  return { kind: 'tool', text, outcome: outcomeOf(item) };
}

/** How each type of item is shown. */
export const ITEM_PRESENTERS: Readonly<Record<string, (item: IItem) => IItemContent>> = {
  userMessage: ({ content }) => ({
    kind: 'user-message',
    text: joinTextParts(content.filter(({ type }) => type !== 'skill').map(({ type, text }) => text ?? `[${type}]`)),
    sentText: firstText(content.flatMap(({ text }) => text ?? [])),
  }),
  agentMessage: ({ text = '', questions }) => ({ kind: questions.length > 0 ? 'question' : 'agent-message', text }),
  plan: ({ text = '' }) => ({ kind: 'agent-message', text }),
  commandExecution: (item) => ({
    kind: 'command',
    text: [unwrapShell(item.command ?? ''), item.aggregatedOutput].filter(Boolean).join('\n'),
    outcome: outcomeOf(item),
    isPreview: CUT_OUTPUT.test(item.aggregatedOutput ?? ''),
  }),
  fileChange: (item) => ({
    kind: 'file-change',
    text: describeChanges(item.changes),
    files: item.changes.map(diffOf).map(withoutDiff),
    outcome: outcomeOf(item),
  }),
  mcpToolCall: presentToolCall,
  dynamicToolCall: presentToolCall,
  functionCallOutput: ({ name, output }) => ({
    kind: 'tool',
    text: `${name} ${typeof output === 'string' ? output : JSON.stringify(output)}`,
  }),
  webSearch: (item) => ({ kind: 'tool', text: item.query ?? '', outcome: outcomeOf(item) }),
  imageView: ({ path = '' }) => ({ kind: 'tool', text: path }),
  imageGeneration: (item) => ({
    kind: 'tool',
    text: ['Generate an image', item.revisedPrompt, item.savedPath].filter(Boolean).join('\n'),
    outcome: outcomeOf(item),
  }),
  sleep: ({ durationMs = 0 }) => ({ kind: 'tool', text: `Wait for up to ${durationMs / 1000} s` }),
  subAgentActivity: presentSubagentActivity,
  collabAgentToolCall: presentCollaboration,
  hookPrompt: ({ fragments }) => ({
    kind: 'notice',
    text: `A hook told the agent: ${fragments.map(({ text }) => text).join('\n')}`,
  }),
  enteredReviewMode: ({ review = '' }) => ({ kind: 'notice', text: `Review started: ${review}` }),
  exitedReviewMode: ({ review = '' }) => ({ kind: 'notice', text: `Review finished: ${review}` }),
  contextCompaction: () => ({ kind: 'notice', text: '' }),
};

/** An item as the CLI would show it, or null for one that it hides. */
export function presentItem(item: IItem): IItemContent | null {
  if (entryOf(IGNORED_ITEMS, item.type)) return null;
  return entryOf(ITEM_PRESENTERS, item.type)?.(item) ?? { kind: 'unsupported', text: item.type };
}
