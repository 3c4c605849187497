import { HubError } from '../../contracts/errors.ts';
import { HUB_LIMITS } from '../../contracts/limits.ts';
import type { IHubEvent, IHubProvenance } from '../../contracts/values.ts';
import type { IAnswer, ICall } from '../../core/call.ts';
import { presentEvent, requireRevision, type SessionLog, writeSession } from '../../core/log/session-log.ts';
import { type IReader, requireWriter } from '../../core/permissions/rules.ts';
import { attemptOf } from '../../core/receipts.ts';
import { requireForgetful, requireRuntime } from './runtimes.ts';

/** Its request is a record of what was asked, and is never handed to a runtime. */
export function commitLocalTurn({ hub, actor, input }: ICall<'commitLocalTurn'>): IAnswer<'commitLocalTurn'> {
  return writeSession(
    hub.store,
    actor,
    input.session_id,
    async (log: SessionLog, reader: IReader): IAnswer<'commitLocalTurn'> => {
      const { db, session } = log;
      const attempt = attemptOf('commitLocalTurn', actor.user_id, input);
      const earlier = await log.repeated(attempt);
      const appendAll = async (): Promise<IHubEvent> => {
        requireWriter(session, reader);
        const runtime = await requireRuntime(db, actor, input.runtime_id, session);
        requireForgetful(runtime, session);
        requireRevision(session, input.content_revision);
        if (input.base_sequence > session.current_sequence)
          throw new HubError('conflict', "base_sequence is past the session's last event.");
        const { id: runtime_id, harness, provider, model } = runtime;
        const provenance: IHubProvenance = {
          runtime_id,
          harness,
          provider,
          model,
          capture_fidelity: 'harness_transcript',
        };
        const request = log.append(actor, {
          type: 'agent_request',
          payload: { ...input.request, is_local_turn: true },
          provenance,
        });
        for (const event of [...input.tool_events, { type: 'agent_response', payload: input.response } as const])
          log.append(actor, { ...event, replyTo: request.id, provenance });
        log.remember(attempt, request);
        await log.flush();
        return request;
      };
      const request_event = earlier ?? (await appendAll());
      const rows = await db
        .selectFrom('events')
        .selectAll()
        .where('session_id', '=', session.id)
        .where('sequence', '>', request_event.sequence)
        .orderBy('sequence')
        .limit(HUB_LIMITS.toolEvents + 1)
        .execute();
      const later = rows.map((row) => presentEvent(row, session.content_revision));
      const end = later.findIndex(({ type }) => type === 'agent_response');
      return {
        request_event,
        tool_events: later.slice(0, end),
        response_event: later[end] as IHubEvent,
        reconciliation_required: request_event.sequence !== input.base_sequence + 1,
        replayed: earlier !== undefined,
      };
    },
  );
}
