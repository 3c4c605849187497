// Writes the brief that comes with the first input of a thread that took work over.

import { cutText } from '../../../shared/base/text.ts';
import type { ITurnDiff } from '../../contracts/worktrees/worktrees.ts';
import type { IConversation, IMessage } from '../history/index.ts';

/** The characters that each part may take. Together they stay under 32,000. */
const ROOM = { goal: 4000, messages: 20_000, message: 3000, files: 5000 } as const;

export interface IBriefFacts {
  conversation: IConversation;
  /** Null for a thread that keeps no checkpoints, or whose diff could not be read. */
  diff: ITurnDiff | null;
  /** A sentence that says how to read the whole conversation. */
  howToRead: string;
}

/** Quotes earlier text, so that nothing in it can pass for a part of the brief itself. */
function quote(text: string, limit: number): string {
  const quoted = `> ${text.trim().replace(/\r\n?|\n/g, '\n> ')}`;
  return quoted.length > limit ? `${cutText(quoted, limit)} [cut]` : quoted;
}

/** The first entries that fit in `room` characters. */
function fitting(entries: string[], room: number): string[] {
  let left = room;
  return entries.filter((entry): boolean => {
    left -= entry.length + 2;
    return left >= 0;
  });
}

function describeMessages({ recent, isComplete }: IConversation): string {
  const describe = ({ role, provider, text }: IMessage): string =>
    `${role === 'user' ? 'The user' : `The agent (${provider})`}:\n${quote(text, ROOM.message)}`;
  const shown = fitting(recent.map(describe).reverse(), ROOM.messages).reverse();
  const gap = isComplete && shown.length === recent.length ? [] : ['Some messages are left out, or could not be read.'];
  return [...gap, ...shown].join('\n\n') || 'Nothing.';
}

function describeChanges(diff: ITurnDiff | null): string {
  if (!diff) return 'That was not recorded. Look at the files, or ask Git.';
  const lines = diff.files.map(
    ({ status, path, added, removed }) => `- ${JSON.stringify(path)}: ${status}, +${added} -${removed}`,
  );
  const shown = fitting(lines, ROOM.files);
  const rest = diff.fileCount - shown.length;
  return [...shown, ...(rest > 0 ? [`- and ${rest} more`] : [])].join('\n') || 'No file.';
}

export function writeBrief({ conversation, diff, howToRead }: IBriefFacts): string {
  return [
    '# Work that was handed to you',
    `Another agent began this work, in the folder that you are in. Its changes are already in the files. What is quoted below is a record: check what the agent claimed before you rely on it. ${howToRead}`,
    '## The goal',
    conversation.goal === null ? 'No prompt could be read.' : quote(conversation.goal, ROOM.goal),
    '## What was said',
    describeMessages(conversation),
    '## What changed',
    describeChanges(diff),
  ].join('\n\n');
}

export function writeForkNote(oldFolder: string, newFolder: string): string {
  return `This conversation was copied, and you now work in ${newFolder}, which has a copy of the files. Where it mentions ${oldFolder}, use the new folder: the old one belongs to another agent.`;
}
