import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { AwakeTimer, ignore, onAbort, settlesWithin, stoppable } from '../../../shared/base/async.ts';
import { HqError, hasErrorCode, type IErrorBody } from '../../../shared/base/errors.ts';
import { serializeRequest } from '../../../shared/base/request-bounds.ts';
import type { IHqRequest, IHqResponse, IRequester } from '../../contracts/commands.ts';
import { isOutOfReach } from '../../contracts/doubt.ts';
import type { IHqEvent } from '../../contracts/events/events.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { Attempts, RESPONSE_DEADLINE_MS } from '../attempts.ts';
import { readText } from './body.ts';

/** A stream that stays silent for this long, which is four heartbeats, is treated as dropped. */
export const SILENCE_MS = 4 * LIMITS.heartbeatMs;
/** The slowest upload that is allowed for. A request's deadline grows with its size at this rate. */
const SLOW_BYTES_PER_MS = 10;
const MAX_RETRY_DELAY_MS = 1000;
/** The abort reason of a request that timed out, which tells it from one that its caller aborted. */
const SILENT = new Error('The connection went silent');

export interface IHttpLinkOptions {
  /** Where the gateway is mounted. */
  url: string | URL;
  /** The gateway's bearer token. A page that is signed in needs none. */
  token?: string | undefined;
  /** Extra headers for each request, for a gateway that has its own authentication. */
  headers?: Record<string, string> | undefined;
}

export function toTransportError(cause: unknown): HqError {
  const message = 'The gateway did not answer.';
  return cause instanceof HqError ? cause : new HqError('JG_AGENT_HQ_TRANSPORT_FAILED', message, { cause });
}

export async function toResponseError(response: Response): Promise<HqError> {
  const body = (await response.json().catch(ignore)) as { error?: IErrorBody } | undefined;
  if (typeof body?.error?.code === 'string') return HqError.fromBody(body.error);
  if (response.status === 413)
    return new HqError(
      'JG_AGENT_HQ_REQUEST_INVALID',
      'A proxy in front of the gateway refused this as too large. It has to allow requests of 4 MiB.',
    );
  // A proxy gives these statuses while the server behind it restarts.
  if (response.status >= 502) return toTransportError(`HTTP ${response.status}`);
  const code = response.status === 401 ? 'JG_AGENT_HQ_UNAUTHENTICATED' : 'JG_AGENT_HQ_UNAVAILABLE';
  return new HqError(code, `${response.url} answered with HTTP ${response.status}, and not as a gateway.`);
}

async function* readEvents(texts: AsyncIterable<string>, stop: AbortController): AsyncGenerator<IHqEvent, void> {
  const messages: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (message) => messages.push(message) });
  try {
    for await (const text of texts) {
      parser.feed(text);
      for (const { event, data } of messages.splice(0)) {
        if (event === 'end') return;
        if (event === 'failure') throw HqError.fromBody(JSON.parse(data));
        yield JSON.parse(data);
      }
    }
    throw new Error('The stream was cut');
  } catch (error) {
    if (!stop.signal.aborted || stop.signal.reason === SILENT) throw toTransportError(error);
  } finally {
    stop.abort();
  }
}

/**
 * Creates a requester for a gateway. After its first successful `status` it retries across restarts. Retries are safe,
 * since a read changes nothing and the controller recognizes a repeated action by its ID.
 */
export function createHttpLink({ url, token, headers: given }: IHttpLinkOptions): IRequester {
  const base = new URL('api/', String(url).replace(/\/?$/, '/'));
  const headers = { ...given, ...(token !== undefined && { authorization: `Bearer ${token.trim()}` }) };
  let ledgerId: string | undefined;

  let hasGoneSilent = false;

  /**
   * Makes one HTTP request, and gives its body as it arrives. It aborts when the response, or any later part of it, is
   * overdue.
   */
  const exchange = async (
    path: string,
    body: string | undefined,
    stop: AbortController,
  ): Promise<AsyncIterable<string>> => {
    const giveUp = (): void => {
      hasGoneSilent = true;
      stop.abort(SILENT);
    };
    const deadlineMs = body === undefined ? SILENCE_MS : RESPONSE_DEADLINE_MS + body.length / SLOW_BYTES_PER_MS;
    const deadline = new AwakeTimer(deadlineMs, giveUp);
    try {
      const response = await fetch(new URL(path, base), {
        signal: stop.signal,
        headers,
        ...(body !== undefined && {
          method: 'POST',
          body,
          headers: { ...headers, 'content-type': 'application/json' },
        }),
        // After one connection went silent, the pooled ones are probably dead too, and Bun would try each in turn.
        ...(hasGoneSilent && { keepalive: false }),
      });
      if (!response.ok) throw await toResponseError(response);
      return readText(response, SILENCE_MS, giveUp);
    } finally {
      deadline.clear();
    }
  };
  const sendOnce = async ({ kind, ...fields }: IHqRequest, signal: AbortSignal | undefined): Promise<IHqResponse> => {
    const stop = new AbortController();
    const stopWatching = onAbort(signal, () => stop.abort());
    if (kind === 'subscribe') {
      const given = Object.entries(fields).filter(([, value]) => value !== undefined) as [string, string][];
      const texts = await exchange(`subscribe?${new URLSearchParams(given)}`, undefined, stop);
      return { kind, result: stoppable(readEvents(texts, stop), () => stop.abort()) };
    }
    let json = '';
    try {
      for await (const text of await exchange(encodeURIComponent(kind), serializeRequest(fields), stop)) json += text;
    } finally {
      stopWatching();
    }
    const answer = JSON.parse(json) as IHqResponse;
    if (answer.kind === 'status') ledgerId = answer.result.ledgerId;
    return answer;
  };
  const retry = async (first: IHqRequest, attempts: Attempts, signal?: AbortSignal): Promise<IHqResponse> => {
    // A retried action carries the ID of the ledger that the first attempt went to, so that a controller restored from
    // a snapshot refuses it instead of running it again.
    const fenced = first.kind === 'action' ? { ...first, action: { ledgerId, ...first.action } } : first;
    for (let pause = 25; ; pause = Math.min(pause * 2, MAX_RETRY_DELAY_MS)) {
      try {
        return await sendOnce(attempts.mayBeRecorded ? fenced : first, signal);
      } catch (thrown) {
        const error = toTransportError(thrown);
        const isTransient = hasErrorCode(
          error,
          'JG_AGENT_HQ_TRANSPORT_FAILED',
          'JG_AGENT_HQ_RUNTIME_NOT_RUNNING',
          'JG_AGENT_HQ_BUSY',
        );
        const hasTime = attempts.hasTimeAfter(error);
        // A conflict may only mean that the ledger was replaced since the first attempt, so it does not prove that the
        // action never ran.
        const isRefusal =
          !isOutOfReach(error) && !hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT', 'JG_AGENT_HQ_UNAUTHENTICATED');
        if (!isTransient || ledgerId === undefined || signal?.aborted || !hasTime)
          throw attempts.conclude(error, isRefusal);
        await settlesWithin(new Promise(ignore), pause);
      }
    }
  };
  const send = (request: IHqRequest, signal?: AbortSignal): Promise<IHqResponse> => {
    const attempts = new Attempts(request);
    return retry(request, attempts, signal).finally(() => attempts.end());
  };
  return send as IRequester;
}
