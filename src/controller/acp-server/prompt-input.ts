// Turns the blocks of an editor's prompt into an input's text and attachments.

import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { invalidRequest } from '../../shared/base/errors.ts';
import type { HqClient } from '../client/index.ts';
import { LIMITS } from '../contracts/limits.ts';
import { fenced } from './editor.ts';

/** Half a request, since base64 makes a part a third larger. */
const UPLOAD_PART_BYTES = LIMITS.requestBytes / 2;

export interface IPromptInput {
  text: string;
  /** The paths of the uploaded images and other binary files. */
  files: string[];
}

/** A local file as its path, which the agent's tools take, with any range of lines. Any other URI stays as it is. */
function describeUri(uri: string): string {
  try {
    return fileURLToPath(uri) + new URL(uri).hash;
  } catch {
    return uri;
  }
}

/** Stores a file with the controller, which reads its type from its first bytes. */
async function upload(hq: HqClient, name: string, base64: string): Promise<string> {
  const bytes = Buffer.from(base64, 'base64');
  const id = randomUUID();
  for (let offset = 0; ; offset += UPLOAD_PART_BYTES) {
    const data = bytes.subarray(offset, offset + UPLOAD_PART_BYTES).toString('base64');
    const { path, byteCount } = (await hq.request({ kind: 'upload', id, name, offset, data })).result;
    if (byteCount >= bytes.length) return path;
  }
}

/** The person's words with each link in its place, and then the embedded texts. Nothing that a link names is read. */
export async function toInput(hq: HqClient, blocks: readonly ContentBlock[]): Promise<IPromptInput> {
  let words = '';
  const contexts: string[] = [];
  const binaries: { name: string; base64: string }[] = [];
  const addWords = (text: string): void => {
    words += /\S$/.test(words) && /^\S/.test(text) ? ` ${text}` : text;
  };
  for (const block of blocks) {
    if (block.type === 'audio') throw invalidRequest('A prompt cannot have audio.');
    if (block.type === 'text') addWords(block.text);
    else if (block.type === 'image') binaries.push({ name: `image-${binaries.length + 1}`, base64: block.data });
    else if (block.type === 'resource_link') addWords(`[${block.name}](${describeUri(block.uri)})`);
    else {
      const { resource } = block;
      const source = describeUri(resource.uri);
      addWords(`[${source}]`);
      if ('text' in resource) contexts.push(`${source}:\n${fenced(resource.text)}`);
      else binaries.push({ name: `file-${binaries.length + 1}`, base64: resource.blob });
    }
  }
  if (binaries.length > LIMITS.files) throw invalidRequest(`A prompt takes at most ${LIMITS.files} images and files.`);
  // An input must have text, and an editor may send an image alone.
  if (words.trim() === '' && binaries.length > 0) words = 'See the attachment.';
  const files = await Promise.all(binaries.map(({ name, base64 }) => upload(hq, name, base64)));
  return { text: [words, ...contexts].join('\n\n'), files };
}
