import { isatty } from 'node:tty';
import { createLink } from '../../../controller/client/link.ts';
import type { IHqRequest } from '../../../controller/contracts/commands.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import {
  type IInvocation,
  printNote,
  printStream,
  printWarning,
  readStdin,
  SENT_OBSERVER,
} from '../../framework/index.ts';
import { printLaidOut } from '../../terminal/index.ts';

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

export async function request(invocation: IInvocation): Promise<undefined> {
  if (isatty(0)) printNote('Type one JSON request, then press Ctrl-D.');
  const parsed = parseRequest(await readStdin());
  const response = await createLink(invocation.location(), {
    autoStart: false,
    onWarning: printWarning,
    observer: SENT_OBSERVER,
  })(parsed);
  return response.kind === 'subscribe'
    ? printStream(response.result)
    : printLaidOut(invocation, response.kind, response.result);
}
