import { isatty } from 'node:tty';
import { colors } from 'consola/utils';
import { oneLine, plain } from '../../framework/index.ts';
import { outcomeMark } from '../../terminal/index.ts';
import {
  describeFiles,
  type IConversationFormat,
  type IEntry,
  localTime,
  nestBehind,
  noticeText,
  outputOf,
  withoutColours,
} from './format.ts';

const FOLDED_LINES = 4;
const TITLE_WIDTH = 200;

function paint(color: 'bold' | 'dim' | 'red', text: string): string {
  return isatty(1) ? colors[color](text) : text;
}

/** Indents every line. Only headings start at the left edge, so no message can imitate one. */
function indented(text: string, first: string, rest: string = ' '.repeat(first.length)): string {
  return `${first}${plain(text.trimEnd()).replaceAll('\n', `\n${rest}`)}\n`;
}

function folded(text: string): string {
  const lines = text.trimEnd().split('\n');
  const shown = lines.slice(0, FOLDED_LINES).map((line) => oneLine(line, (process.stdout.columns || 120) - 8));
  return [...shown, ...(lines.length > FOLDED_LINES ? [`… ${lines.length - FOLDED_LINES} more lines`] : [])].join('\n');
}

function activity(entry: IEntry, fold: (text: string) => string): string {
  const { kind, text, outcome, callId, id, toolResult, command, answers } = entry;
  const call = answers === null ? '' : paint('dim', indented(answers, '  ↳ '));
  const result = (output: string): string =>
    call + paint(outcome === 'failed' ? 'red' : 'dim', indented(fold(output), `    ${outcomeMark(outcome)} `));
  const [first = '', ...rest] = text.split('\n');
  if (kind === 'subagent') return indented(`Subagent: ${fold(text)}`, '  ┌ ', '  │ ');
  if (kind === 'question') return indented(text, '  ? ');
  if (kind === 'todo-list') return indented(text, '  ');
  if (kind === 'file-change') return indented(describeFiles(entry) || first, '  ± ') + result(rest.join('\n'));
  if (command !== null && outcome !== null) return indented(fold(command), '  $ ') + result(outputOf(entry));
  // Some providers give a call and its result as two items with the same `callId`. The others give one item.
  if (callId !== null && (outcome !== null || (kind === 'command' && callId !== id))) return result(text);
  if (outcome === null) return indented(fold(text), kind === 'command' ? '  $ ' : '  • ');
  return indented(fold(text), '  • ') + result(toolResult ?? '');
}

/**
 * The format for a person at a terminal. Unless `isFull`, tool calls, their output and notices are cut to a few lines.
 */
export function screenFormat(isFull: boolean): IConversationFormat {
  const fold = isFull ? withoutColours : (text: string): string => folded(withoutColours(text));
  return {
    head: ({ provider, nativeId, name, preview, state, workspaceRoot }) => {
      const facts = [provider, nativeId, state === 'unknown' ? '' : state, workspaceRoot].filter(Boolean).join('  ');
      const title = oneLine(name ?? preview ?? 'Untitled', TITLE_WIDTH);
      return `${paint('bold', title)}\n${paint('dim', oneLine(facts, 2 * TITLE_WIDTH))}\n`;
    },
    entry: (entry, previous, { provider }) => {
      const { kind, text, createdAt } = entry;
      const isUsers = kind === 'user-message';
      const time = isUsers && createdAt !== null ? `  ${paint('dim', localTime(createdAt))}` : '';
      const hasNewSpeaker = isUsers || previous?.kind === 'user-message' || !previous;
      const heading = hasNewSpeaker ? `\n${paint('bold', isUsers ? 'User' : provider)}${time}\n` : '';
      if (isUsers || kind === 'agent-message') return heading + indented(text, '  ');
      const isNotice = kind === 'notice' || kind === 'unsupported';
      return (
        heading + (isNotice ? paint('dim', indented(fold(noticeText(entry, provider)), '  ! ')) : activity(entry, fold))
      );
    },
    nest: nestBehind(paint('dim', '  │')),
    tail: '',
  };
}
