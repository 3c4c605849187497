import { LIMITS } from '../../controller/contracts/limits.ts';
import { invalidRequest } from '../../shared/base/errors.ts';
import { decodeText } from '../../shared/node/json-lines.ts';

/** Reads all of standard input as UTF-8. `onChunk` is called for each part as it arrives. */
export async function readStdin(onChunk?: (chunk: Buffer) => void): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    onChunk?.(chunk);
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
