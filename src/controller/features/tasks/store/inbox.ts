// The tasks' share of the inbox.

import { derivedUuid } from '../../../../shared/node/hash.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IInboxItem } from '../../../contracts/inbox/inbox.ts';
import { type IRequestNeed, needOfRequest } from '../../../contracts/tasks/request-state.ts';
import { getRecord, type IInboxPart, IS_WORKSPACE_VISIBLE } from '../../../core/store.ts';
import { reportStart } from './reports.ts';
import type { IRequestRecord } from './rows.ts';
import { MEMBERS, unfinishedRequests } from './rows.ts';

const LISTED_TASKS = 64;
const QUESTION_BYTES = 1024;

/** `words` are those of the next command. `TASK` and `REQUEST` stand for the two IDs. */
const NEEDS: Record<IRequestNeed | 'retry', Pick<IInboxItem, 'kind' | 'summary'> & { words: string }> = {
  answer: { kind: 'question', summary: 'An agent needs your answer', words: 'input TASK TEXT' },
  turns: { kind: 'paused', summary: 'The task has used up its turns', words: 'resume TASK --turns 10' },
  dispatch: { kind: 'paused', summary: 'A request waits for you to start it', words: 'dispatch TASK REQUEST' },
  resume: { kind: 'paused', summary: 'The task is held up', words: 'resume TASK' },
  retry: { kind: 'failed', summary: "The task's goal failed", words: 'retry TASK' },
};

export function readTaskInbox(db: IDatabase): IInboxPart {
  const part: Required<IInboxPart> = { waiting: [], working: [], ended: [], covers: [] };
  const sql = `SELECT key AS id, owner, record ->> 'title' AS name, record ->> 'state' AS state FROM hq_task
    WHERE ${IS_WORKSPACE_VISIBLE} ORDER BY position DESC LIMIT ${LISTED_TASKS}`;
  for (const { id, owner, name, state } of db.all<Record<'id' | 'owner' | 'name' | 'state', string>>(sql)) {
    if (state === 'stopped') continue;
    part.covers.push(...MEMBERS.where(db, 'task_id = ?', id).map(({ agentId }) => agentId));
    const goal = getRecord<IRequestRecord>(
      db,
      `SELECT record FROM hq_request INDEXED BY hq_request_by_task WHERE task_id = ? AND record ->> '$.requester.kind' = 'host'
       ORDER BY position DESC LIMIT 1`,
      id,
    );
    const unfinished = unfinishedRequests(db, id);
    const needy = unfinished.find((each) => needOfRequest(each) === 'answer') ?? unfinished.find(needOfRequest);
    const request = needy ?? goal ?? unfinished[0];
    if (!request) continue;
    const need = needy ? needOfRequest(needy) : request.state === 'failed' ? 'retry' : null;
    const subject = { type: 'task', id, name } as const;
    const work = {
      id: derivedUuid(request.id, `${need} ${request.dispatchCount}`),
      subject,
      owner,
      since: request.updatedAt,
    };
    if (need) {
      const { kind, summary, words } = NEEDS[need];
      const nextCommand = `jg-agent-hq task ${words.replace('TASK', id.slice(0, 8)).replace('REQUEST', request.id.slice(0, 8))}`;
      const isUncertain = request.state === 'uncertain';
      part.waiting.push({
        ...work,
        kind: isUncertain ? 'uncertain' : kind,
        threadId: null,
        summary,
        detail:
          need === 'answer' && request.lastReportId
            ? reportStart(db, request.lastReportId, QUESTION_BYTES)
            : request.summary,
        nextCommand,
      });
    } else if (unfinished.length > 0) part.working.push(work);
    else if (request.state === 'completed') part.ended.push(work);
  }
  return part;
}
