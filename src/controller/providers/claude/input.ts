import { basename } from 'node:path';
import type { IProviderInput, IProviderInputFile } from '../port.ts';
import { labelTextFile, toBase64 } from '../wire.ts';

/**
 * A user message to send to the CLI. The CLI may interpret its text, as a slash command, only when `isCommand` is set.
 */
export interface IUserMessage {
  content: string | object[];
  isCommand: boolean;
}

function fileBlock(file: IProviderInputFile): object {
  if (file.mediaType === 'text/plain') return { type: 'text', text: labelTextFile(file) };
  const source = { type: 'base64', media_type: file.mediaType, data: toBase64(file) };
  return file.mediaType === 'application/pdf'
    ? { type: 'document', source, title: basename(file.path) }
    : { type: 'image', source };
}

/**
 * Turns an input into a message. The text goes last, since only the last block can be a command, and a file's content
 * must never be one.
 */
export function toUserMessage({ text, files, skill }: IProviderInput): IUserMessage {
  return {
    content: files.length === 0 ? text : [...files.map(fileBlock), { type: 'text', text }],
    isCommand: skill !== undefined,
  };
}
