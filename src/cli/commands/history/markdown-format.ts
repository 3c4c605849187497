import type { IItemKind } from '../../../controller/contracts/threads/items.ts';
import { oneLine, plain } from '../../framework/index.ts';
import { type IConversationFormat, type IEntry, nestBehind, noticeText, outputOf, withoutColours } from './format.ts';

const TITLE_WIDTH = 200;
/** Markdown that would do more than format itself: HTML, an image, a link definition, or a link with an odd target. */
const ACTIVE_MARKUP = /<[a-z/!?]|!\[|\]:|\]\((?!https?:\/\/|[\w.-]*[/)#])/i;

const LABELS: Partial<Record<IItemKind, string>> = {
  command: 'Command',
  tool: 'Tool',
  'file-change': 'File change',
  subagent: 'Subagent',
  question: 'Question',
  'todo-list': 'To-do list',
};

function inline(text: string): string {
  return oneLine(text, TITLE_WIDTH * 8).replace(/[\\`*_[\]<>&#~|$]/g, '\\$&');
}

/** A code block whose fence is longer than any run of backticks in the text. */
function fenced(text: string, language: string = 'text'): string {
  let longest = 2;
  for (const [run] of text.matchAll(/`+/g)) longest = Math.max(longest, run.length);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${plain(withoutColours(text)).replace(/\n$/, '')}\n${fence}\n`;
}

/**
 * A message as a block quote, which keeps its formatting but cannot pass for the document's own headings. A message
 * with active markup becomes a code block.
 */
function message(text: string): string {
  return ACTIVE_MARKUP.test(text)
    ? fenced(text, 'markdown')
    : `> ${plain(withoutColours(text).trimEnd()).replaceAll('\n', '\n> ')}\n`;
}

function body(entry: IEntry, provider: string): string {
  const { kind, text, outcome, callId, toolResult, command, answers } = entry;
  if (kind === 'user-message' || kind === 'agent-message') return message(text);
  const label = LABELS[kind];
  if (!label) return `**Notice**\n\n${message(noticeText(entry, provider))}`;
  const title = `${kind === 'tool' && callId && outcome ? 'Result' : label}${outcome === 'failed' || outcome === 'denied' ? ` (${outcome})` : ''}`;
  const output = command === null ? toolResult : outputOf(entry) || null;
  const result = output === null ? '' : `\n${fenced(output)}`;
  return `**${title}**${answers === null ? '' : ` of ${inline(answers)}`}\n\n${fenced(command ?? text, kind === 'file-change' ? 'diff' : 'text')}${result}`;
}

export const MARKDOWN: IConversationFormat = {
  head: ({ provider, nativeId, name, preview, workspaceRoot, createdAt }) =>
    [
      `# ${inline(oneLine(name ?? preview ?? nativeId, TITLE_WIDTH))}\n`,
      `- Session: ${provider} ${inline(nativeId)}`,
      `- Workspace: ${inline(workspaceRoot)}`,
      ...(createdAt === null ? [] : [`- Started: ${new Date(createdAt).toISOString()}`]),
      '',
    ].join('\n'),
  entry: (entry, previous, { provider }) => {
    const isUsers = entry.kind === 'user-message';
    const hasNewSpeaker = isUsers || previous?.kind === 'user-message' || !previous;
    return `${hasNewSpeaker ? `\n## ${isUsers ? 'User' : `Agent (${provider})`}\n` : ''}\n${body(entry, provider)}`;
  },
  nest: nestBehind('> '),
  tail: '',
};
