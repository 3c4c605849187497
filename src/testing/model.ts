import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { deferred, ignore } from '../shared/base/async.ts';
import { printableJson } from '../shared/base/text.ts';
import { ANTHROPIC } from './anthropic.ts';
import { GOOGLE } from './google.ts';
import { OPENAI } from './openai.ts';
import type { IModelRequest, IScript, IScriptStep } from './script.ts';
import type { IEmit, IWireFormat } from './wire-format.ts';

const FORMATS: [pathEnd: string, format: IWireFormat][] = [
  ['/v1/messages', ANTHROPIC],
  ['/v1/responses', OPENAI],
  [':streamGenerateContent', GOOGLE],
];
const LAST_STEP: IScriptStep = { kind: 'say', text: 'Done.' };

/** A string matches a prompt that contains it. */
export type IPromptPattern = string | RegExp;

export interface IScriptedModel {
  /** The loopback origin, without a path. */
  readonly url: string;
  /** Every request of a turn so far, in order. */
  readonly requests: readonly IModelRequest[];
  /** Sets the replies to matching prompts. The latest match wins, and a prompt with none is answered "Done." */
  on(pattern: IPromptPattern, script: IScript): void;
  /** Resolves with the first request, past or future, for a matching prompt at this step. */
  waitForRequest(pattern: IPromptPattern, step?: number): Promise<IModelRequest>;
  /** How many times a matching prompt has reached the model as the start of a turn. */
  timesPrompted(pattern: IPromptPattern): number;
  close(): Promise<void>;
}

function matches(pattern: IPromptPattern, { prompt }: IModelRequest): boolean {
  return typeof pattern === 'string' ? prompt.includes(pattern) : prompt.search(pattern) !== -1;
}

function sendJson(response: ServerResponse, status: number, body: object, headers: Record<string, string> = {}): void {
  response.writeHead(status, { ...headers, 'content-type': 'application/json' }).end(JSON.stringify(body));
}

function beginStream(response: ServerResponse): IEmit {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  return (type: string | null, fields: object): void =>
    void response.write(
      type ? `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n` : `data: ${printableJson(fields)}\n\n`,
    );
}

async function play(format: IWireFormat, step: IScriptStep, body: unknown, response: ServerResponse): Promise<void> {
  await step.after?.catch(ignore);
  if (step.kind === 'hang') return;
  if (step.kind === 'fail') return sendJson(response, step.status, format.error(step.status, step.error));
  if (step.kind === 'quota') {
    const { body: refusal, headers } = format.quota(Math.round(step.resetsAt / 1000));
    return sendJson(response, 429, refusal, headers);
  }
  const emit = beginStream(response);
  if (step.kind === 'say') {
    const finish = format.beginText(emit, body, [step.text].flat(), step.stopReason);
    await step.holdUntil?.catch(ignore);
    finish();
  } else if (step.kind === 'cut') {
    format.beginText(emit, body, [step.text]);
    return void response.write(':\n\n', () => response.destroy());
  } else {
    format.toolCall(emit, body, step);
  }
  response.end();
}

/**
 * Starts a stand-in for the Anthropic, OpenAI and Gemini APIs on a loopback port. It needs no account and spends no tokens.
 *
 * @example
 * const model = await startScriptedModel();
 * model.on('Add a note', [{ kind: 'write', path: 'note.txt', content: 'Hello\n' }, { kind: 'say', text: 'Added.' }]);
 */
export async function startScriptedModel(): Promise<IScriptedModel> {
  const requests: IModelRequest[] = [];
  const scripts: { pattern: IPromptPattern; script: IScript }[] = [];
  let arrival = deferred();

  const chooseStep = (request: IModelRequest): IScriptStep => {
    requests.push(request);
    arrival.resolve();
    arrival = deferred();
    const script = scripts.findLast(({ pattern }) => matches(pattern, request))?.script ?? [];
    return (typeof script === 'function' ? script(request) : script[request.step]) ?? LAST_STEP;
  };
  const handle = async (incoming: IncomingMessage, response: ServerResponse): Promise<void> => {
    const path = incoming.url?.split('?')[0] ?? '';
    const format = incoming.method === 'POST' ? FORMATS.find(([end]) => path.endsWith(end))?.[1] : undefined;
    if (!format) return sendJson(response, 404, ANTHROPIC.error(404));
    const body = await json(incoming);
    const continuation = format.continuation?.(body);
    if (continuation) {
      continuation(beginStream(response));
      return void response.end();
    }
    const request = format.read(body, path);
    await play(format, request ? chooseStep(request) : LAST_STEP, body, response);
  };
  const server = createServer((incoming: IncomingMessage, response: ServerResponse): void => {
    handle(incoming, response).catch((error: unknown): void => {
      if (response.headersSent) response.destroy();
      else
        sendJson(response, 400, {
          type: 'error',
          error: { type: 'invalid_request_error', message: `The script failed: ${error}` },
        });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    on: (pattern: IPromptPattern, script: IScript): void => void scripts.push({ pattern, script }),
    waitForRequest: async (pattern: IPromptPattern, step: number = 0): Promise<IModelRequest> => {
      for (; ; await arrival.promise) {
        const found = requests.find((request) => request.step === step && matches(pattern, request));
        if (found) return found;
      }
    },
    timesPrompted: (pattern: IPromptPattern): number =>
      requests.filter((request) => request.step === 0 && matches(pattern, request)).length,
    close: async (): Promise<void> => {
      arrival.reject(new Error('The scripted model was closed before the request came.'));
      server.closeAllConnections();
      server.close();
    },
  };
}
