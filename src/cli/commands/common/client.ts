import { createClient } from '../../../controller/client/connect.ts';
import type { HqClient } from '../../../controller/client/sdk/client.ts';
import type { Session } from '../../../controller/client/sdk/session.ts';
import type { ISessionScope } from '../../../controller/client/sdk/sessions.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';
import { printWarning } from '../../framework/output.ts';
import { SENT_OBSERVER } from '../../framework/sent.ts';

/** Runs a command's work with a client that starts the controller when it has to. */
export async function withClient<Value>(
  invocation: Invocation,
  work: (hq: HqClient) => Promise<Value>,
): Promise<Value> {
  const hq = createClient(invocation.location(), { onWarning: printWarning, observer: SENT_OBSERVER });
  try {
    return await work(hq);
  } finally {
    await hq.close();
  }
}

/** The provider and the workspace, where the command line names them. */
export function sessionScope(invocation: Invocation): ISessionScope {
  const workspaceRoot = invocation.has('workspace-root') ? invocation.location().workspaceRoot() : undefined;
  return { provider: invocation.text('provider'), workspaceRoot };
}

export function findSession(hq: HqClient, invocation: Invocation, idOrName: string | undefined): Promise<Session> {
  if (idOrName === undefined) throw invalidRequest(`SESSION is required. See "jg-agent-hq ${invocation.name} --help".`);
  return hq.sessions.get(idOrName, sessionScope(invocation));
}
