import type { HqClient } from '../controller/client/sdk/client.ts';
import type { IRules, ISessionSettings } from '../controller/contracts/threads/settings.ts';
import type { IHubApi } from '../hub/client/index.ts';
import { HUB_LIMITS, isHubError } from '../hub/contracts/index.ts';
import { retry } from '../shared/base/retry.ts';
import { cutUtf8 } from '../shared/base/text.ts';
import type { Redactor } from '../shared/node/redact.ts';
import type { IConnectorState } from './state.ts';

const BACKOFF = { firstDelayMs: 100, maxDelayMs: 5000 };
const CUT_NOTICE = '\n\n[Cut here. The rest is on the machine that answered.]';

/** What the connector tells the person who runs it. */
export interface IConnectorReport {
  type: 'started' | 'approval' | 'answered' | 'failed' | 'stopped' | 'uploaded' | 'offline' | 'online' | 'warning';
  message: string;
  threadId?: string;
  requestId?: string;
}

/** The clients, state and settings that all parts of a running connector share. */
export interface IConnector {
  hq: HqClient;
  /** Calls the hub once. */
  api: IHubApi;
  /** Calls the hub, and retries for as long as the failure is temporary. */
  retryingApi: IHubApi;
  state: IConnectorState;
  /** Writes `state` to disk. */
  save(): void;
  redactor: Redactor;
  settings: ISessionSettings;
  rules: IRules | undefined;
  report(report: IConnectorReport): void;
  /** Aborts when the connector stops. Running turns belong to the controller, and continue. */
  stopping: AbortSignal;
}

/** Wraps a client so that it retries temporary failures, and reports when the hub goes offline and comes back. */
export function withRetries(api: IHubApi, stopping: AbortSignal, report: IConnector['report']): IHubApi {
  let isOffline = false;
  const shouldRetry = (error: unknown): boolean => {
    if (!isHubError(error) || !error.isRetryable) return false;
    if (!isOffline) report({ type: 'offline', message: `${error.message} Trying again.` });
    isOffline = true;
    return true;
  };
  return async (name, fields, signal: AbortSignal = stopping) => {
    const result = await retry(() => api(name, fields, signal), { ...BACKOFF, signal, shouldRetry });
    if (isOffline) report({ type: 'online', message: 'The hub is reachable again.' });
    isOffline = false;
    return result;
  };
}

/** Prepares text for the hub. It is redacted before it is cut to size, so that the cut cannot leave half a secret. */
export function redactForHub({ redactor }: Pick<IConnector, 'redactor'>, text: string): string {
  const redacted = redactor.whole(text);
  const bytes = Buffer.from(redacted);
  return bytes.length <= HUB_LIMITS.contentBytes
    ? redacted
    : cutUtf8(bytes, HUB_LIMITS.contentBytes - CUT_NOTICE.length) + CUT_NOTICE;
}
