import { ignore } from '../../../shared/base/async.ts';
import type { CodexConnection } from './connection.ts';

/** What Codex says of its configuration. The opening of a thread reads it once, for all of its checks. */
export interface IConfigurationReplies {
  /** The reply to `config/read` for the thread's workspace. */
  workspace: unknown;
  /** The reply to `configRequirements/read`. Undefined if Codex refused that. */
  requirements: unknown;
}

export function readRequirements(connection: CodexConnection): Promise<unknown> {
  return connection.request('configRequirements/read').catch(ignore);
}

export async function readConfigurationReplies(
  connection: CodexConnection,
  cwd: string,
): Promise<IConfigurationReplies> {
  const [workspace, requirements] = await Promise.all([
    connection.request('config/read', { cwd }),
    readRequirements(connection),
  ]);
  return { workspace, requirements };
}
