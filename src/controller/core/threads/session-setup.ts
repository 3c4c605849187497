// Reads what a thread's session is to be given besides its settings, and decides how an open one takes a change.

import { isDeepStrictEqual } from 'node:util';
import { conflict } from '../../../shared/base/errors.ts';
import type { IMcpServerConfig } from '../../contracts/threads/setup.ts';
import type { IProviderSession, ISessionRequest } from '../../providers/port.ts';
import type { ISetupReading } from './ledger/session-request.ts';
import { unsealAll } from './sealed-setup.ts';
import type { IActionServices } from './services.ts';

export interface ISessionSetup
  extends Pick<ISetupReading, 'revision' | 'request' | 'hasBackgroundWork'>,
    Pick<ISessionRequest, 'mcpServers' | 'tools'> {
  /** The thread's own variables, which outrank those of the client that opens it. */
  env: Record<string, string>;
}

export async function readSessionSetup({ store, hooks }: IActionServices, threadId: string): Promise<ISessionSetup> {
  const [stored, ownTools] = await Promise.all([store.call('readSetup', threadId), hooks().tools.usableBy(threadId)]);
  const programTools = Object.entries(stored.tools).map(([name, { description, inputSchema, isReadOnly = false }]) => ({
    name,
    description,
    inputSchema,
    isReadOnly,
    isProgramTool: true,
  }));
  return {
    ...stored,
    env: unsealAll<string>(store.actionKey, stored.env),
    mcpServers: unsealAll<IMcpServerConfig>(store.actionKey, stored.mcpServers),
    tools: [...ownTools, ...programTools],
  };
}

/**
 * Gives an idle session a changed setup. Returns false if it must be closed and opened again for that, and throws if
 * closing it would end work.
 */
export async function applyInPlace(
  native: IProviderSession,
  before: ISessionSetup,
  now: ISessionSetup,
): Promise<boolean> {
  const isSame = (field: 'env' | 'mcpServers' | 'tools'): boolean => isDeepStrictEqual(before[field], now[field]);
  const needsMeter = now.request.isMetered && !before.request.isMetered;
  if (
    !needsMeter &&
    isSame('env') &&
    isSame('mcpServers') &&
    (isSame('tools') || ((await native.changeTools?.(now.tools)) ?? true))
  )
    return true;
  if (!now.hasBackgroundWork) return false;
  throw conflict(
    "The thread's variables, MCP servers, tools or limits have changed. Its agent must start again to get them, which would end its background work. Wait for that, or close the thread.",
  );
}
