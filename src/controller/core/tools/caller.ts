import { HqError } from '../../../shared/base/errors.ts';
import type { IDatabase } from '../../../shared/node/sqlite.ts';
import { findThreadBySession, OPEN_STATES, saveThread } from '../threads/ledger/threads.ts';

export function forbiddenTool(message: string): HqError {
  return new HqError('JG_AGENT_HQ_COLLABORATION_FORBIDDEN', message);
}

/**
 * The ID of the open thread whose session called a tool. For one of the controller's own agent tools, the thread is also
 * marked as having those, which the call proves.
 */
export function findToolCaller(
  db: IDatabase,
  { provider, nativeId, isAgentTool }: { provider: string; nativeId: string; isAgentTool: boolean },
): string {
  const thread = findThreadBySession(db, provider, nativeId);
  if (!thread || !OPEN_STATES.includes(thread.state))
    throw forbiddenTool('This session is not open in the controller.');
  if (isAgentTool && !thread.internal.hasAgentTools) {
    thread.internal.hasAgentTools = true;
    saveThread(db, thread, 'agent-tools');
  }
  return thread.id;
}
