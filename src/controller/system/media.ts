import type { IMediaType } from '../contracts/threads/inputs.ts';

const SIGNATURE_BYTES = 12;

/** Each format's magic number, to match against a file's first bytes read as Latin-1. */
const SIGNATURES: [Exclude<IMediaType, 'text/plain'>, RegExp][] = [
  ['image/png', /^\x89PNG\r\n\cZ\n/],
  ['image/jpeg', /^\xff\xd8\xff/],
  ['image/gif', /^GIF8[79]a/],
  ['image/webp', /^RIFF....WEBP/s],
  ['application/pdf', /^%PDF-/],
];

/** The format that a file's first bytes announce. */
export function mediaTypeOf(bytes: Buffer): Exclude<IMediaType, 'text/plain'> | undefined {
  const head = bytes.toString('latin1', 0, SIGNATURE_BYTES);
  return SIGNATURES.find(([, signature]) => signature.test(head))?.[0];
}
