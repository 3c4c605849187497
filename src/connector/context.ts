import { setTimeout as sleep } from 'node:timers/promises';
import type { HqClient } from '../controller/client/sdk/client.ts';
import type { IRules, ISessionSettings } from '../controller/contracts/threads/settings.ts';
import type { IHubApi } from '../hub/client/index.ts';
import { HUB_LIMITS, isHubError } from '../hub/contracts/index.ts';
import { cutUtf8 } from '../shared/base/text.ts';
import type { Redactor } from '../shared/node/redact.ts';
import type { IConnectorState } from './state.ts';

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;
const CUT_NOTICE = '\n\n[Cut here. The rest is on the machine that answered.]';

/** What the connector tells the person who runs it. */
export interface IConnectorReport {
  type: 'started' | 'approval' | 'answered' | 'failed' | 'stopped' | 'uploaded' | 'offline' | 'online' | 'warning';
  message: string;
  threadId?: string;
  requestId?: string;
}

/** What the parts of a running connector share. */
export interface IConnector {
  hq: HqClient;
  /** Tries once. */
  api: IHubApi;
  /** Tries until the hub gives an answer that trying again would not change. */
  insist: IHubApi;
  state: IConnectorState;
  save(): void;
  redactor: Redactor;
  settings: ISessionSettings;
  rules: IRules | undefined;
  report(report: IConnectorReport): void;
  /** Aborts when the connector stops. Its turns belong to the controller, and go on. */
  stopping: AbortSignal;
}

export function insisting(api: IHubApi, stopping: AbortSignal, report: IConnector['report']): IHubApi {
  let isOffline = false;
  return async (name, fields, signal: AbortSignal = stopping) => {
    for (let delay = FIRST_RETRY_MS; ; delay = Math.min(delay * 2, LAST_RETRY_MS)) {
      try {
        const result = await api(name, fields, signal);
        if (isOffline) report({ type: 'online', message: 'The hub answers again.' });
        isOffline = false;
        return result;
      } catch (error) {
        if (!isHubError(error) || !error.isRetryable) throw error;
        if (!isOffline) report({ type: 'offline', message: `${error.message} Trying again.` });
        isOffline = true;
        await sleep(delay, undefined, { signal });
      }
    }
  };
}

/** Redacted first, so that the cut cannot leave half a secret. */
export function shareable({ redactor }: Pick<IConnector, 'redactor'>, text: string): string {
  const redacted = redactor.whole(text);
  const bytes = Buffer.from(redacted);
  return bytes.length <= HUB_LIMITS.contentBytes
    ? redacted
    : cutUtf8(bytes, HUB_LIMITS.contentBytes - CUT_NOTICE.length) + CUT_NOTICE;
}
