// What needs a person in one project, and the requests that read and dismiss it.

import { z } from 'zod';
import { httpCommand } from '../declaration.ts';
import { LIMITS } from '../limits.ts';
import { IdSchema, TimestampSchema } from '../primitives.ts';

/** What an entry of the inbox is about. A plan's `id` is its directory, and a session's is `PROVIDER/NATIVE_ID`. */
export const InboxSubjectSchema = z.object({
  type: z.enum(['thread', 'job', 'batch', 'task', 'plan', 'session']),
  id: z.string(),
  name: z.string(),
});
export type IInboxSubject = z.infer<typeof InboxSubjectSchema>;

/** One piece of work that is under way, or that has ended well. */
export const InboxWorkSchema = z.object({
  /** It stays the same for as long as this occurrence lasts. An approval's or an input's is that record's own ID. */
  id: z.string(),
  subject: InboxSubjectSchema,
  since: TimestampSchema,
});
export type IInboxWork = z.infer<typeof InboxWorkSchema>;

export const InboxItemSchema = InboxWorkSchema.extend({
  /** `terminal` is a session that waits in a terminal, and can be answered only there. */
  kind: z.enum(['approval', 'question', 'plan', 'failed', 'paused', 'uncertain', 'terminal']),
  threadId: z.string().nullable(),
  /** A sentence of ours, with nothing that an agent or a person wrote. */
  summary: z.string(),
  /** What the agent asks, or the error. It may hold code, and is left out once the controller has stopped. */
  detail: z.string().nullable(),
  /** To be run in the project. Words in capitals are for the person to fill in. */
  nextCommand: z.string().nullable(),
});
export type IInboxItem = z.infer<typeof InboxItemSchema>;

export const InboxSchema = z.object({
  /** It changes whenever anything else here does. */
  revision: z.string(),
  /** What an agent is waiting on comes first, and then the oldest. */
  data: z.array(InboxItemSchema),
  isTruncated: z.boolean(),
  working: z.array(InboxWorkSchema),
  /** The latest turns, jobs, batches and tasks that ended with nothing left for a person to do. */
  ended: z.array(InboxWorkSchema),
});
export type IInbox = z.infer<typeof InboxSchema>;

export const INBOX_COMMANDS = {
  inbox: httpCommand(
    'List what needs a person. It does not keep the controller from exiting when idle',
    {
      afterRevision: z.string().max(64).optional().describe('Wait until the inbox differs from this revision'),
      timeoutMs: z.int().min(0).max(LIMITS.waitMs).optional(),
      operatorRef: z.string().max(256).optional().describe('Whose tasks to include. Over HTTP, always the caller'),
    },
    InboxSchema,
  ),
  'inbox-dismiss': httpCommand(
    'Take items out of the inbox, for everybody. An approval or a question has to be answered instead',
    { ids: z.array(IdSchema).min(1).max(LIMITS.inboxItems) },
    z.object({}),
  ),
};
