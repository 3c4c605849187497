import { join, resolve } from 'node:path';
import { stateHome } from '../../../controller/client/location.ts';
import type { IStoreLocation } from '../../../hub/entries/admin.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';

export const DEFAULT_HOST = '127.0.0.1';
export const DEFAULT_PORT = 8787;

/** What has a password in it can come from the environment, where other users cannot read it. */
export function flagOrVariable(invocation: Invocation, flag: 'database-url' | 'smtp-url'): string | undefined {
  const variable = `JG_AGENT_HQ_HUB_${flag.toUpperCase().replace('-', '_')}`;
  return (invocation.text(flag) ?? process.env[variable])?.trim() || undefined;
}

export function readStoreLocation(invocation: Invocation): IStoreLocation {
  const [directory, databaseUrl] = [invocation.text('data-dir'), flagOrVariable(invocation, 'database-url')];
  if (directory && databaseUrl) throw invalidRequest('A hub has a --data-dir or a database URL, and not both.');
  const parent = invocation.text('state-root') || process.env.JG_AGENT_HQ_STATE_ROOT || stateHome(process.env);
  return { directory: resolve(directory ?? join(parent, 'hub')), databaseUrl };
}

/** A hub is at the root of its origin. The address of its page will do too. */
export function parseHubUrl(text: string, subject: string): string {
  const url = URL.parse(text.trim());
  if (!url || !/^https?:$/.test(url.protocol) || !/^\/(app\/?)?$/.test(url.pathname) || url.username || url.search)
    throw invalidRequest(`${subject} must be like https://hub.example.com, with no path.`);
  return url.origin;
}

export function isExposed(hubUrl: string): boolean {
  return !/^(https:|http:\/\/(127\.[\d.]+|localhost|\[::1\])(:|$))/.test(hubUrl);
}
