import { join, resolve } from 'node:path';
import { stateHome } from '../../../controller/client/index.ts';
import type { IStoreLocation } from '../../../hub/entries/admin.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import type { IInvocation } from '../../framework/index.ts';
import type { IDatabaseValues } from './flags.ts';

export const DEFAULT_HOST = '127.0.0.1';
export const DEFAULT_PORT = 8787;

/** A URL that may hold a password can also come from the environment, where other users cannot read it. */
export function flagOrVariable(given: string | undefined, variable: string): string | undefined {
  return (given ?? process.env[variable])?.trim() || undefined;
}

export function readStoreLocation({ values, roots }: IInvocation<IDatabaseValues>): IStoreLocation {
  const databaseUrl = flagOrVariable(values.databaseUrl, 'JG_AGENT_HQ_HUB_DATABASE_URL');
  if (values.dataDir && databaseUrl) throw invalidRequest('A hub has a --data-dir or a database URL, and not both.');
  const parent = roots.stateRoot || process.env.JG_AGENT_HQ_STATE_ROOT || stateHome(process.env);
  return { directory: resolve(values.dataDir ?? join(parent, 'hub')), databaseUrl };
}

/** Gives a hub's origin from its address, or from the address of its page. `subject` names the value in the error. */
export function parseHubUrl(text: string, subject: string): string {
  const url = URL.parse(text.trim());
  if (!url || !/^https?:$/.test(url.protocol) || !/^\/(app\/?)?$/.test(url.pathname) || url.username || url.search)
    throw invalidRequest(`${subject} must be like https://hub.example.com, with no path.`);
  return url.origin;
}

/** Whether traffic to a hub would cross a network unencrypted: it uses neither TLS nor loopback. */
export function isExposed(hubUrl: string): boolean {
  return !/^(https:|http:\/\/(127\.[\d.]+|localhost|\[::1\])(:|$))/.test(hubUrl);
}
