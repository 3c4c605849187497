import { HUB_LIMITS, HubError, type IHubEvent, type IHubProvenance } from '../../contracts/index.ts';
import {
  type IAnswer,
  type ICall,
  type IReader,
  keyedWriteOf,
  readNextEvents,
  requireRevision,
  requireWriter,
  type SessionLog,
  writeSession,
} from '../../core/index.ts';
import { requireDeletionSupport, requireRuntime } from './runtimes.ts';

/**
 * Appends a turn that has already run on the caller's machine. Its request is only a record, and no runtime gets it.
 */
export function commitLocalTurn({ hub, actor, input }: ICall<'commitLocalTurn'>): IAnswer<'commitLocalTurn'> {
  return writeSession(
    hub.store,
    actor,
    input.session_id,
    async (log: SessionLog, reader: IReader): IAnswer<'commitLocalTurn'> => {
      const { db, session } = log;
      const attempt = keyedWriteOf('commitLocalTurn', actor.user_id, input);
      const earlier = await log.findRepeat(attempt);
      const appendAll = async (): Promise<IHubEvent> => {
        requireWriter(session, reader);
        const runtime = await requireRuntime(db, actor, input.runtime_id, session);
        requireDeletionSupport(runtime, session);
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
        log.addReceipt(attempt, request);
        await log.flush();
        return request;
      };
      const request_event = earlier ?? (await appendAll());
      const later = await readNextEvents(db, session, request_event.sequence, HUB_LIMITS.toolEvents + 1);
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
