// Gives one notice to one receiver.

import { awakeTimeout } from '../../../shared/base/async.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { systemCode } from '../../../shared/node/files.ts';
import { runShellCommand } from '../../system/shell-command.ts';
import { statePaths } from '../../system/state-root.ts';
import type { IReceiver } from '../config/index.ts';
import type { INotice } from './store.ts';

const TIMEOUT_MS = 30_000;
/** The errors of a connection over which nothing was sent. Bun and Node name them differently. */
const NOT_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT|ConnectionRefused|FailedToOpenSocket)$/;
/** The statuses with which a server says that it has not acted, and may later. */
const TRY_LATER = [408, 425, 429, 503];

export interface IDeliveryContext {
  stateRoot: string;
  env: IEnvironment;
  signal: AbortSignal;
}

/** Why a receiver does not have a notice, or may not. It never names a webhook's address, which is often a secret. */
export interface IDeliveryProblem {
  problem: string;
  /** Whether the receiver is known not to have acted, so that it can be tried again. */
  canRetry: boolean;
}

export function uncertainFor(kind: IReceiver['kind']): string {
  return `It is uncertain whether the ${kind} got it.`;
}

async function post(url: string, notice: INotice, signal: AbortSignal): Promise<IDeliveryProblem | null> {
  if (!/^https?:/i.test(url) || !URL.canParse(url))
    return { problem: 'The webhook is no http or https address.', canRetry: false };
  const headers = { 'content-type': 'application/json', 'idempotency-key': notice.id };
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers,
      body: JSON.stringify(notice),
      redirect: 'manual',
      signal,
    });
    await response.body?.cancel();
    return response.ok
      ? null
      : { problem: `The webhook answered ${response.status}.`, canRetry: TRY_LATER.includes(response.status) };
  } catch (error) {
    const canRetry = NOT_CONNECTED.test(systemCode((error as Error).cause) ?? systemCode(error) ?? '');
    return { problem: canRetry ? 'The webhook could not be reached.' : uncertainFor('webhook'), canRetry };
  }
}

export async function deliver(
  { kind, target }: IReceiver,
  notice: INotice,
  context: IDeliveryContext,
): Promise<IDeliveryProblem | null> {
  const signal = AbortSignal.any([context.signal, awakeTimeout(TIMEOUT_MS)]);
  if (kind === 'webhook') return post(target, notice, signal);
  const env = { ...context.env, JG_AGENT_HQ_NOTICE: notice.text, JG_AGENT_HQ_NOTICE_JSON: JSON.stringify(notice) };
  const command = { command: target, cwd: notice.workspaceRoot, env, signal, onOutput: (): void => undefined };
  const exitCode = await runShellCommand(statePaths(context.stateRoot).processes, command).catch(() => -1);
  if (exitCode === 0) return null;
  return {
    problem:
      exitCode === null
        ? uncertainFor(kind)
        : `The command ${exitCode < 0 ? 'could not start' : `exited with status ${exitCode}`}.`,
    canRetry: false,
  };
}
