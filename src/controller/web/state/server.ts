// Talks to the page's own server, as opposed to a project's controller.

import { createParser } from 'eventsource-parser';
import { AwakeTimer, onAbort } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { readText } from '../../client/http/body.ts';
import { SILENCE_MS, toResponseError, toTransportError } from '../../client/http/link.ts';
import type { IPageCalls, IPageFrame } from '../../contracts/inbox/page.ts';
import { pageKeyHeaders } from './page-key.ts';

export async function callServer<Name extends keyof IPageCalls>(
  name: Name,
  body: IPageCalls[Name][0],
): Promise<IPageCalls[Name][1]> {
  const headers = { ...pageKeyHeaders(), 'content-type': 'application/json' };
  const response = await fetch(`api/page/${name}`, { method: 'POST', headers, body: JSON.stringify(body) }).catch(
    (error: unknown) => Promise.reject(toTransportError(error)),
  );
  if (!response.ok) throw await toResponseError(response);
  return response.json();
}

/** Follows the page's stream until it ends, goes silent, or `signal` aborts. */
export async function followStream(signal: AbortSignal, onFrame: (frame: IPageFrame) => void): Promise<void> {
  const stop = new AbortController();
  const stopWatching = onAbort(signal, () => stop.abort());
  const deadline = new AwakeTimer(SILENCE_MS, () => stop.abort());
  try {
    const response = await fetch('api/page/stream', { headers: pageKeyHeaders(), signal: stop.signal });
    deadline.clear();
    if (!response.ok) throw await toResponseError(response);
    const parser = createParser({
      onEvent: ({ event, data }): void => {
        if (event === 'failure') throw HqError.fromBody(JSON.parse(data));
        onFrame(JSON.parse(data));
      },
    });
    for await (const text of readText(response, SILENCE_MS, () => stop.abort())) parser.feed(text);
  } finally {
    deadline.clear();
    stopWatching();
    stop.abort();
  }
}
