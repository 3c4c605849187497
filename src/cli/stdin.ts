import { invalidRequest } from '../contracts/errors.ts';
import { LIMITS } from '../contracts/limits.ts';
import { decodeText } from '../platform/json-lines.ts';

/** All of standard input as text. `onStart` is called when the first of it arrives. */
export async function readStdin(onStart?: () => void): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    if (size === 0) onStart?.();
    size += chunk.length;
    if (size > LIMITS.requestBytes)
      throw invalidRequest(`Standard input is larger than the limit of ${LIMITS.requestBytes} bytes (4 MiB).`);
    chunks.push(chunk);
  }
  try {
    return decodeText(Buffer.concat(chunks));
  } catch {
    throw invalidRequest('Standard input is not UTF-8 text. Convert it to UTF-8 first.');
  }
}
