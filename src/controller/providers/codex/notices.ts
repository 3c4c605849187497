// Turns the notifications that are meant for a person, and for which Codex has no item, into notices.

import { z } from 'zod';
import { describeTodos } from '../readable.ts';
import type { IItemContent } from '../stored-items.ts';
import { knownMembers, optionalText } from '../wire.ts';

export const HookRunSchema = z.object({
  run: z.object({
    eventName: z.string(),
    status: z.string(),
    entries: knownMembers(z.object({ kind: z.string(), text: z.string() })),
  }),
});
export type IHookRun = z.infer<typeof HookRunSchema>['run'];

/** What a hook wrote for the person. Its `context` entries are for the model. */
export function hookMessageOf({ entries }: IHookRun): string {
  return entries.flatMap(({ kind, text }) => (kind === 'context' ? [] : text)).join('\n');
}

/** Turns a notification into a notice. Null for one that has nothing to say, or that cannot be read. */
type INoticeReader = (params: unknown) => IItemContent | null;

function notice<Params>(
  schema: z.ZodType<Params>,
  describe: (params: Params) => string | undefined | false,
  kind: 'notice' | 'todo-list' = 'notice',
): INoticeReader {
  return (params: unknown): IItemContent | null => {
    const { data } = schema.safeParse(params);
    const text = data && describe(data);
    return text ? { kind, text } : null;
  };
}

const message = notice(z.object({ message: z.string() }), (params) => params.message);

export const NOTICE_READERS: Readonly<Record<string, INoticeReader>> = {
  warning: message,
  guardianWarning: message,
  'modelProvider/authRecoveryStarted': message,
  'modelProvider/authRecoveryCompleted': message,
  'model/rerouted': notice(
    z.object({ fromModel: z.string(), toModel: z.string(), reason: z.string() }),
    ({ fromModel, toModel, reason }) => `This turn was moved from ${fromModel} to ${toModel} (${reason}).`,
  ),
  'model/verification': notice(
    z.object({ verifications: z.array(z.string()) }),
    ({ verifications }) => `The model's service asks that the account be verified for: ${verifications.join(', ')}.`,
  ),
  'turn/plan/updated': notice(
    z.object({ explanation: optionalText, plan: knownMembers(z.object({ step: z.string(), status: optionalText })) }),
    ({ explanation, plan }) =>
      [explanation, describeTodos(plan.map(({ step: content, status }) => ({ content, status })))]
        .filter(Boolean)
        .join('\n'),
    'todo-list',
  ),
  'hook/completed': notice(HookRunSchema, ({ run }) => {
    const text = hookMessageOf(run);
    if (run.status === 'completed') return text && `The ${run.eventName} hook says: ${text}`;
    return `The ${run.eventName} hook ${run.status === 'failed' ? 'failed' : 'objected'}${text ? `: ${text}` : '.'}`;
  }),
  'item/autoApprovalReview/completed': notice(
    z.object({ review: z.object({ status: z.string(), rationale: optionalText }) }),
    ({ review: { status, rationale } }) =>
      status !== 'approved' && `Codex's own review did not approve an action (${status}). ${rationale ?? ''}`.trim(),
  ),
  'mcpServer/startupStatus/updated': notice(
    z.object({ name: z.string(), status: z.string() }),
    ({ name, status }) => status === 'failed' && `The MCP server ${name} did not start.`,
  ),
};
