import { isatty } from 'node:tty';
import { createLink } from '../../../controller/client/link.ts';
import type { IHqRequest } from '../../../controller/contracts/commands.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';
import { printNote, printResult, printStream, printWarning } from '../../framework/output.ts';
import { SENT_OBSERVER } from '../../framework/sent.ts';
import { readStdin } from '../../framework/stdin.ts';

function parseRequest(text: string): IHqRequest {
  if (text.trim() === '')
    throw invalidRequest('Standard input is empty. Pipe in one JSON request, such as {"kind":"status"}.');
  let request: unknown;
  try {
    request = JSON.parse(text);
  } catch {
    // The parser's own message quotes the input, which may hold a secret answer.
    throw invalidRequest('Standard input is not valid JSON. It must hold exactly one request object.');
  }
  if (typeof request !== 'object' || request === null)
    throw invalidRequest('A request must be a JSON object with a "kind".');
  return request as IHqRequest;
}

export async function request(invocation: Invocation): Promise<undefined> {
  if (isatty(0)) printNote('Type one JSON request, then press Ctrl-D.');
  const parsed = parseRequest(await readStdin());
  const response = await createLink(invocation.location(), {
    autoStart: false,
    onWarning: printWarning,
    observer: SENT_OBSERVER,
  })(parsed);
  return response.kind === 'subscribe'
    ? printStream(response.result)
    : printResult(invocation, response.kind, response.result);
}
