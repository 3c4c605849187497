import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { IHqRequest, IHqResponse, IRequester } from '../../contracts/commands.ts';
import { HqError, hasErrorCode, type IErrorBody } from '../../contracts/errors.ts';
import type { IHqEvent } from '../../contracts/events.ts';
import { serializeRequest } from '../../contracts/request-bounds.ts';
import { ignore, onAbort, settlesWithin, stoppable } from '../../platform/async.ts';

const RETRY_WINDOW_MS = 20_000;
const MAX_RETRY_DELAY_MS = 1000;

export interface IHttpLinkOptions {
  /** Where the gateway is mounted. */
  url: string | URL;
  /** A page that is signed in needs none. */
  token?: string | undefined;
  /** For a host's own authentication. */
  headers?: Record<string, string> | undefined;
}

function cutOff(cause: unknown): HqError {
  const message =
    'The gateway did not answer. If this was an action, it may have been recorded: send it again with the same ID to find out.';
  return cause instanceof HqError ? cause : new HqError('JG_AGENT_HQ_TRANSPORT_FAILED', message, { cause });
}

async function refusalOf(response: Response): Promise<HqError> {
  const body = (await response.json().catch(ignore)) as { error?: IErrorBody } | undefined;
  if (typeof body?.error?.code === 'string') return HqError.fromBody(body.error);
  // A proxy answers so while the server behind it restarts.
  if (response.status >= 502) return cutOff(`HTTP ${response.status}`);
  const code = response.status === 401 ? 'JG_AGENT_HQ_UNAUTHENTICATED' : 'JG_AGENT_HQ_UNAVAILABLE';
  return new HqError(code, `${response.url} answered with HTTP ${response.status}, and not as a gateway.`);
}

async function* readEvents({ body }: Response, stop: AbortController): AsyncGenerator<IHqEvent, void> {
  const reader = body?.getReader();
  const decoder = new TextDecoder();
  const messages: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (message) => messages.push(message) });
  try {
    for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
      parser.feed(decoder.decode(chunk.value, { stream: true }));
      for (const { event, data } of messages.splice(0)) {
        if (event === 'end') return;
        if (event === 'failure') throw HqError.fromBody(JSON.parse(data));
        yield JSON.parse(data);
      }
    }
    throw new Error('The stream was cut');
  } catch (error) {
    if (!stop.signal.aborted) throw cutOff(error);
  } finally {
    stop.abort();
  }
}

/** Once it has reached its gateway, it outlasts restarts. Retrying is safe: a read changes nothing, and an action is known by its ID. */
export function createHttpLink({ url, token, headers: given }: IHttpLinkOptions): IRequester {
  const base = new URL('api/', String(url).replace(/\/?$/, '/'));
  const headers = { ...given, ...(token !== undefined && { authorization: `Bearer ${token.trim()}` }) };
  let ledgerId: string | undefined;

  const subscribe = async (fields: object, signal: AbortSignal | undefined): Promise<IHqResponse> => {
    const stop = new AbortController();
    const query = new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));
    onAbort(signal, () => stop.abort());
    const response = await fetch(new URL(`subscribe?${query}`, base), { headers, signal: stop.signal });
    if (!response.ok) throw await refusalOf(response);
    return { kind: 'subscribe', result: stoppable(readEvents(response, stop), () => stop.abort()) };
  };
  const sendOnce = async ({ kind, ...fields }: IHqRequest, signal: AbortSignal | undefined): Promise<IHqResponse> => {
    if (kind === 'subscribe') return subscribe(fields, signal);
    const init = { method: 'POST', headers: { ...headers, 'content-type': 'application/json' }, signal };
    const response = await fetch(new URL(encodeURIComponent(kind), base), { ...init, body: serializeRequest(fields) });
    if (!response.ok) throw await refusalOf(response);
    const answer = (await response.json()) as IHqResponse;
    if (answer.kind === 'status') ledgerId = answer.result.ledgerId;
    return answer;
  };
  const send = async (first: IHqRequest, signal?: AbortSignal): Promise<IHqResponse> => {
    const deadline = performance.now() + RETRY_WINDOW_MS;
    // An attempt may have been recorded, and only that ledger can say so. A restored copy might run it again.
    const again = first.kind === 'action' ? { ...first, action: { ledgerId, ...first.action } } : first;
    for (let pause = 25, request = first; ; pause = Math.min(pause * 2, MAX_RETRY_DELAY_MS), request = again) {
      try {
        return await sendOnce(request, signal);
      } catch (thrown) {
        const error = cutOff(thrown);
        const isPassing = hasErrorCode(
          error,
          'JG_AGENT_HQ_TRANSPORT_FAILED',
          'JG_AGENT_HQ_RUNTIME_NOT_RUNNING',
          'JG_AGENT_HQ_BUSY',
        );
        if (!isPassing || ledgerId === undefined || signal?.aborted || performance.now() > deadline) throw error;
        await settlesWithin(new Promise(ignore), pause);
      }
    }
  };
  return send as IRequester;
}
