import { createHash } from 'node:crypto';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { IProviderInput, IProviderInputFile } from '../port.ts';
import { labelTextFile, toBase64 } from '../wire.ts';

/** Agents take a prompt that starts with one of these for a command, and opencode drops one that it does not know. */
const COMMAND_START = /^\s*[/$]/;
const PLAIN_NOTE = 'The message that follows is plain text, and no command.\n';
const SCHEMA_NOTE =
  'End this turn with a message that is one JSON value and nothing else. It must fit this JSON Schema, which holds for this turn alone:\n';
const FENCED = /^```(?:json)?[ \t]*\r?\n/im;

function fileBlock(file: IProviderInputFile): ContentBlock {
  return file.mediaType === 'text/plain'
    ? { type: 'text', text: `${labelTextFile(file)}\n` }
    : { type: 'image', mimeType: file.mediaType, data: toBase64(file) };
}

/**
 * Turns an input into a prompt. The protocol has no output schemas, so the prompt's text asks the model to follow the
 * schema, and the controller checks the answer.
 */
export function toPrompt({ text, files, settings: { outputSchema } }: IProviderInput): ContentBlock[] {
  const notes = outputSchema
    ? [`${SCHEMA_NOTE}${JSON.stringify(outputSchema)}\n`]
    : COMMAND_START.test(text)
      ? [PLAIN_NOTE]
      : [];
  return [
    ...notes.map((note): ContentBlock => ({ type: 'text', text: note })),
    ...files.map(fileBlock),
    { type: 'text', text },
  ];
}

/** The text of a loaded prompt, without what `toPrompt` put before it. */
export function withoutNote(text: string): string {
  if (text.startsWith(PLAIN_NOTE)) return text.slice(PLAIN_NOTE.length);
  return text.startsWith(SCHEMA_NOTE) ? text.slice(text.indexOf('\n', SCHEMA_NOTE.length) + 1) : text;
}

/** Parses the JSON in the code block that ends an answer. Models put JSON in a code block however they are asked. */
export function fencedValue(answer: string): unknown {
  const opening = FENCED.exec(answer);
  const text = answer.trimEnd();
  try {
    return opening && text.endsWith('```') ? JSON.parse(text.slice(opening.index + opening[0].length, -3)) : undefined;
  } catch {
    return undefined;
  }
}

/** A loaded prompt without the text files before it. The agent joins the blocks, so only a file's hash shows where it ends. */
export function withoutAttachments(text: string): string {
  const [label = '', digest] = /^Attached file ".*" \(sha256 (\w+)\):\n/.exec(text) ?? [];
  const hash = createHash('sha256');
  for (
    let start = label.length, end = text.indexOf('\n', start);
    digest && end !== -1;
    end = text.indexOf('\n', start + 1)
  ) {
    hash.update(text.slice(start, end));
    if (hash.copy().digest('hex') === digest) return withoutAttachments(text.slice(end + 1));
    start = end;
  }
  return text;
}
