import { conflict } from '../../../shared/base/errors.ts';
import { uuidFromHash } from '../../../shared/base/uuid.ts';
import { COLLABORATION_LIMITS } from '../../contracts/limits.ts';
import type { IWorkRequest } from '../../contracts/tasks/records.ts';
import type { Task } from './task.ts';
import type { TaskRequest } from './task-request.ts';

const RETRY_NOTE =
  'An earlier attempt failed, perhaps with part of the work done. targetReferences has the reports that it was sent.';

/** The ID that `derivedUuid` gives for the purpose "retry", made with the hash that a browser has too. */
async function retryIdOf(requestId: string): Promise<string> {
  const hash = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(`${requestId}/retry`)));
  return uuidFromHash([...hash].map((byte) => byte.toString(16).padStart(2, '0')).join(''));
}

/** References to the latest reports of the completed task requests that this request delegated. */
async function reportsOfChildren(task: Task, parentRequestId: string): Promise<IWorkRequest['targetReferences']> {
  const children = await task.read('requests-list', { parentRequestId, state: 'completed' });
  const reportIds = children.data.flatMap(({ lastReportId }) => lastReportId ?? []);
  // Only each report's hash is needed, so as little as possible of its text is read.
  const pages = await Promise.all(reportIds.map((reportId) => task.read('report-read', { reportId, maxBytes: 4 })));
  return pages.map(({ report }) => ({ kind: 'report', reportId: report.id, sha256: report.sha256 }));
}

/**
 * Asks the same member again for a request that failed: the owner's latest, unless `requestId` names another. The
 * failed request stays failed. The new one points at the reports of the work that the old one delegated, so that this
 * work is not done twice. Retrying the same request again gives the same new request.
 *
 * @example
 * const { status } = await request.wait();
 * if (status === 'failed') await (await retryTask(task)).wait();
 */
export async function retryTask(task: Task, requestId?: string): Promise<TaskRequest> {
  const failed = await (requestId === undefined ? await task.mainRequest() : task.getRequest(requestId)).read();
  if (failed.state !== 'failed')
    throw conflict(`Request ${failed.id} is ${failed.state}, and only a failed one is retried.`);
  const { body, references } = await task.read('message-read', { messageId: failed.id });
  const reports = await reportsOfChildren(task, failed.id);
  const { summary, streamId, effects, scopes, plan, skill, grantId, grantRevision } = failed;
  return task.request(failed.assigneeAgentId ?? '', body, {
    id: await retryIdOf(failed.id),
    summary,
    streamId,
    references,
    effects,
    scopes,
    plan,
    skill,
    grantId,
    grantRevision,
    arguments: failed.arguments || RETRY_NOTE,
    targetReferences: [...failed.targetReferences, ...reports].slice(0, COLLABORATION_LIMITS.references),
  });
}
