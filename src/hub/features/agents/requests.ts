// The life of an agent request: it is opened, claimed under a lease, given progress, and completed or paused.

import {
  forbidden,
  HUB_LIMITS,
  HubError,
  type IHubClaim,
  type IHubEvent,
  type IHubInput,
  type IHubProvenance,
  notFound,
} from '../../contracts/index.ts';
import {
  type IActor,
  type IAnswer,
  type ICall,
  type IDb,
  type IReader,
  type IRequestRow,
  type ISessionRow,
  keyedWriteOf,
  requireRevision,
  requireSession,
  requireWriter,
  type SessionLog,
  timestamp,
  writeSession,
} from '../../core/index.ts';
import { failRequest, finishRequest, pauseRequest } from './endings.ts';
import { requireDeletionSupport, requireRuntime } from './runtimes.ts';

/** Puts a just appended `agent_request` event on its runtime's list of work. Call `requireOffered` before appending it. */
export async function openRequest(
  { db, write, session }: SessionLog,
  event: IHubEvent,
  runtime_id: string,
): Promise<void> {
  await db
    .insertInto('agent_requests')
    .values({
      event_id: event.id,
      session_id: session.id,
      sequence: event.sequence,
      user_id: event.actor_user_id,
      runtime_id,
      state: 'open',
      attempt_count: 0,
      content_revision: session.content_revision,
    })
    .execute();
  write.notices.add(`runtime ${runtime_id}`);
}

async function requireRequest(db: IDb, { id: session_id }: ISessionRow, event_id: string): Promise<IRequestRow> {
  const request = await db
    .selectFrom('agent_requests')
    .selectAll()
    .where((eb) => eb.and({ event_id, session_id }))
    .executeTakeFirst();
  if (!request) throw notFound('agent request');
  return request;
}

/** Returns a request, after checking that the caller's runtime is the one that the request names. */
async function requireOwnWork(
  db: IDb,
  session: ISessionRow,
  actor: IActor,
  input: IHubInput<'claim'>,
): Promise<IRequestRow> {
  const request = await requireRequest(db, session, input.event_id);
  if (request.user_id !== actor.user_id) throw forbidden("Only an agent of the request's author can run it.");
  const runtime = await requireRuntime(db, actor, input.runtime_id, session);
  if (request.runtime_id !== runtime.id) throw forbidden('That request is for another of your agents.');
  requireDeletionSupport(runtime, session);
  return request;
}

function isLeased({ state, lease_expires_at }: IRequestRow): boolean {
  return state === 'claimed' && (lease_expires_at ?? '') > timestamp();
}

function alreadyEnded({ state }: IRequestRow): HubError {
  if (state === 'paused') return new HubError('agent_request_paused', 'That request was paused.');
  return state === 'failed'
    ? new HubError('agent_request_failed', 'That request has failed. Ask again with a new one.')
    : new HubError('agent_request_completed', 'That request has already been answered.');
}

/** Starts or renews a request's lease, and returns when it expires. */
async function lease({ db }: SessionLog, { event_id }: IRequestRow, attempt_count: number): Promise<string> {
  const lease_expires_at = timestamp(HUB_LIMITS.leaseMs);
  await db
    .updateTable('agent_requests')
    .set({ state: 'claimed', attempt_count, lease_expires_at })
    .where('event_id', '=', event_id)
    .execute();
  return lease_expires_at;
}

export async function claim({ hub, actor, input }: ICall<'claim'>): IAnswer<'claim'> {
  // The transaction returns its errors, and they are thrown after the commit. Throwing inside would roll back the
  // record that the request has failed.
  const outcome = await writeSession(
    hub.store,
    actor,
    input.session_id,
    async (log: SessionLog): Promise<IHubClaim | HubError> => {
      const { db, session } = log;
      const request = await requireOwnWork(db, session, actor, input);
      const { state, content_revision, runtime_id } = request;
      if (state === 'paused' || state === 'completed') return { status: state };
      if (state === 'failed') return alreadyEnded(request);
      let { attempt_count, lease_expires_at } = request;
      if (!isLeased(request) || !lease_expires_at) {
        if (attempt_count >= HUB_LIMITS.claimAttempts) {
          await failRequest(log, request, 'attempts_exhausted');
          return alreadyEnded({ ...request, state: 'failed' });
        }
        const others = db
          .selectFrom('agent_requests')
          .selectAll()
          .where((eb) => eb.and({ state: 'claimed', runtime_id, session_id: session.id }));
        if ((await others.execute()).some(isLeased))
          return new HubError('runtime_busy', 'That agent is working on another request in this session.');
        attempt_count++;
        lease_expires_at = await lease(log, request, attempt_count);
      }
      return {
        status: 'claimed',
        attempt_count,
        lease_expires_at,
        content_revision,
        request: await log.event(request.event_id),
      };
    },
  );
  if (outcome instanceof HubError) throw outcome;
  return outcome;
}

/** Throws unless the caller holds the request's lease. Returns the request, and the provenance for its events. */
async function requireHolder(
  log: SessionLog,
  actor: IActor,
  input: IHubInput<'progress' | 'complete'>,
): Promise<{ request: IRequestRow; provenance: IHubProvenance }> {
  const request = await requireOwnWork(log.db, log.session, actor, input);
  requireRevision(log.session, request.content_revision);
  requireRevision(log.session, input.content_revision ?? request.content_revision);
  if (request.state !== 'open' && request.state !== 'claimed') throw alreadyEnded(request);
  if (!isLeased(request) || (input.claim_attempt ?? 1) !== request.attempt_count)
    throw new HubError('agent_claim_lost', 'That claim has expired or been replaced. Claim the request again.');
  const {
    harness = '',
    provider = '',
    model = '',
  } = (await log.event(request.event_id)).payload.execution_profile ?? {};
  return {
    request,
    provenance: { runtime_id: request.runtime_id, harness, provider, model, capture_fidelity: 'harness_transcript' },
  };
}

export function progress({ hub, actor, input }: ICall<'progress'>): IAnswer<'progress'> {
  return writeSession(hub.store, actor, input.session_id, async (log: SessionLog): IAnswer<'progress'> => {
    const attempt = keyedWriteOf('progress', actor.user_id, input);
    const earlier = await log.findRepeat(attempt);
    if (earlier) {
      const { lease_expires_at } = await requireRequest(log.db, log.session, input.event_id);
      return { event: earlier, replayed: true, lease_expires_at };
    }
    const { request, provenance } = await requireHolder(log, actor, input);
    const event = log.append(actor, {
      type: 'agent_progress',
      payload: input.payload,
      replyTo: request.event_id,
      provenance,
    });
    log.addReceipt(attempt, event);
    return { event, replayed: false, lease_expires_at: await lease(log, request, request.attempt_count) };
  });
}

export function complete({ hub, actor, input }: ICall<'complete'>): IAnswer<'complete'> {
  return writeSession(hub.store, actor, input.session_id, async (log: SessionLog): IAnswer<'complete'> => {
    const attempt = keyedWriteOf('complete', actor.user_id, input);
    const earlier = await log.findRepeat(attempt);
    if (earlier) return { event: earlier, replayed: true };
    const { request, provenance } = await requireHolder(log, actor, input);
    // A response has already cost tokens, so it is kept even if the session is full.
    const event = log.appendControl(actor, {
      type: 'agent_response',
      payload: input.payload,
      replyTo: request.event_id,
      provenance,
    });
    log.addReceipt(attempt, event);
    return { event: await finishRequest(log, request, 'completed', event), replayed: false };
  });
}

export async function readExecution({
  hub: { store },
  actor,
  input,
}: ICall<'readExecution'>): IAnswer<'readExecution'> {
  const { session } = await requireSession(store.db, actor.user_id, input.session_id);
  const request = await requireOwnWork(store.db, session, actor, input);
  return { active: isLeased(request) && request.attempt_count === input.claim_attempt };
}

export function pause({ hub, actor, input }: ICall<'pause'>): IAnswer<'pause'> {
  return writeSession(
    hub.store,
    actor,
    input.session_id,
    async (log: SessionLog, reader: IReader): IAnswer<'pause'> => {
      const request = await requireRequest(log.db, log.session, input.event_id);
      if (request.user_id !== actor.user_id) throw forbidden('Only its author can pause a request.');
      requireWriter(log.session, reader);
      if (request.state === 'completed' || request.state === 'failed') throw alreadyEnded(request);
      const event = await (request.state === 'paused' ? log.event(request.final_event_id) : pauseRequest(log, request));
      return { status: 'paused', event };
    },
  );
}
