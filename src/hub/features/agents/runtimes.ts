// Runtimes: registering them, tracking whether they are online, and listing their requests.

import { deferred, onAbort, settlesWithin } from '../../../shared/base/async.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import {
  forbidden,
  HUB_LIMITS,
  HubError,
  type IHubOffer,
  type IHubProfile,
  type IHubRuntime,
  notFound,
} from '../../contracts/index.ts';
import {
  changeAccess,
  type IActor,
  type IAnswer,
  type ICall,
  type IDb,
  type IRuntimeRow,
  type ISessionRow,
  type IWrite,
  requireActor,
  requireProject,
  requireQuota,
  selectDevices,
  timestamp,
} from '../../core/index.ts';
import { UNFINISHED } from './endings.ts';

async function runtimesOf(
  db: IDb,
  wanted: Partial<Pick<IRuntimeRow, 'id' | 'user_id' | 'project_id'>>,
): Promise<IHubRuntime[]> {
  const rows = await db
    .selectFrom(
      db
        .selectFrom('runtimes')
        .selectAll()
        .where((eb) => eb.and(wanted))
        .as('found'),
    )
    .innerJoin(selectDevices(db).as('device'), 'device.id', 'device_id')
    .selectAll('found')
    .select('name as device_name')
    .orderBy('device.created_at')
    .orderBy('harness')
    .execute();
  return rows.map(({ user_id: _user, context_deletion_version: _version, execution_profiles, ...row }) => ({
    ...row,
    purpose: 'execution',
    execution_profiles: JSON.parse(execution_profiles ?? 'null'),
    status: row.last_seen_at > timestamp(-HUB_LIMITS.presenceMs) ? 'online' : 'offline',
  }));
}

async function presentRuntime(db: IDb, id: string): Promise<{ runtime: IHubRuntime }> {
  const [runtime] = await runtimesOf(db, { id });
  if (!runtime) throw notFound('runtime');
  return { runtime };
}

/** Returns a runtime that the actor's device registered and, given a session, that belongs to the session's project. */
export async function requireRuntime(
  db: IDb,
  { device_id }: IActor,
  id: string,
  session?: ISessionRow,
): Promise<IRuntimeRow> {
  const runtime = await db
    .selectFrom('runtimes')
    .selectAll()
    .where((eb) => eb.and({ id, device_id }))
    .executeTakeFirst();
  if (!runtime || (session && session.project_id !== runtime.project_id)) throw notFound('runtime');
  return runtime;
}

/** Refuses a runtime that cannot discard deleted messages, in a session that has some. It could repeat their text. */
export function requireDeletionSupport(runtime: IRuntimeRow, session: ISessionRow): void {
  if (session.content_revision > 0 && runtime.context_deletion_version < 1)
    throw new HubError(
      'connector_update_required',
      'A message was deleted in this session, and that connector cannot discard it. Update the connector.',
    );
}

function offers(runtime: IRuntimeRow, { harness, provider, model, reasoning_effort: effort }: IHubProfile): boolean {
  if (harness !== runtime.harness) return false;
  if (runtime.execution_profiles === null) return provider === runtime.provider && model === runtime.model;
  return (JSON.parse(runtime.execution_profiles) as IHubOffer[]).some(
    (offer) =>
      offer.provider === provider && offer.model === model && (!effort || offer.reasoning_efforts.includes(effort)),
  );
}

/**
 * Throws unless the user's own runtime offers exactly this profile and has room for a request. There is no fallback.
 */
export async function requireOffered(
  db: IDb,
  session: ISessionRow,
  user_id: string,
  profile: IHubProfile,
): Promise<void> {
  const own = { id: profile.runtime_id, user_id, project_id: session.project_id };
  const runtime = await db
    .selectFrom('runtimes')
    .selectAll()
    .where((eb) => eb.and(own))
    .executeTakeFirst();
  if (!runtime) throw new HubError('runtime_unavailable', 'You have no such agent in this project.');
  if (!offers(runtime, profile))
    throw new HubError('runtime_unavailable', 'That agent does not offer this model with this effort.');
  requireDeletionSupport(runtime, session);
  requireQuota(
    await unfinishedRequestsOf(db, runtime.id),
    HUB_LIMITS.unfinishedRequestsPerRuntime,
    'unfinished requests to one agent',
  );
}

function unfinishedRequestsOf(db: IDb, runtimeId: string): Promise<{ event_id: string; session_id: string }[]> {
  return db
    .selectFrom('agent_requests')
    .select(['event_id', 'session_id'])
    .where('state', 'in', UNFINISHED)
    .where('runtime_id', '=', runtimeId)
    .orderBy('session_id')
    .orderBy('sequence')
    .execute();
}

export async function listRuntimes({ hub, actor, input }: ICall<'listRuntimes'>): IAnswer<'listRuntimes'> {
  return { runtimes: await runtimesOf(hub.store.db, { ...input, user_id: actor.user_id }) };
}

/**
 * A device has one runtime for each agent program (`harness`) in a project, so registering again keeps the runtime's ID
 * and its requests.
 */
export function registerRuntime({ hub, actor, input }: ICall<'registerRuntime'>): IAnswer<'registerRuntime'> {
  const { project_id, harness, provider, model, execution_profiles, context_deletion_version } = input;
  const { user_id, device_id } = actor;
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'registerRuntime'> => {
    if ((await requireProject(db, user_id, project_id)).role === 'viewer')
      throw forbidden('Viewers cannot register agents.');
    const others = db
      .selectFrom('runtimes')
      .select('id')
      .where('device_id', '=', device_id)
      .where((eb) => eb('project_id', '!=', project_id).or('harness', '!=', harness));
    requireQuota(await others.execute(), HUB_LIMITS.runtimesPerDevice, 'runtimes on one device');
    const declared = { provider, model, context_deletion_version, last_seen_at: timestamp() };
    const changes = { ...declared, execution_profiles: execution_profiles ? JSON.stringify(execution_profiles) : null };
    const { id } = await db
      .insertInto('runtimes')
      .values({ id: crypto.randomUUID(), device_id, user_id, project_id, harness, ...changes })
      .onConflict((conflict) => conflict.columns(['device_id', 'project_id', 'harness']).doUpdateSet(changes))
      .returning('id')
      .executeTakeFirstOrThrow();
    return presentRuntime(db, id);
  });
}

export async function heartbeat({ hub: { store }, actor, input }: ICall<'heartbeat'>): IAnswer<'heartbeat'> {
  const { id } = await requireRuntime(store.db, actor, input.runtime_id);
  await store.db.updateTable('runtimes').set({ last_seen_at: timestamp() }).where('id', '=', id).execute();
  return presentRuntime(store.db, id);
}

/** Lists a runtime's requests. If the list's digest is `unless_digest`, it first waits up to `waitMs` for a change. */
export async function listWork({ hub: { store }, actor, input, signal }: ICall<'listWork'>): IAnswer<'listWork'> {
  const deadline = Date.now() + HUB_LIMITS.waitMs;
  for (;;) {
    const change = deferred();
    const stops = [
      store.watch(`runtime ${input.runtime_id}`, () => change.resolve()),
      onAbort(signal(), change.resolve),
    ];
    try {
      await requireActor(store.db, actor.token_hash);
      const runtime = await requireRuntime(store.db, actor, input.runtime_id);
      const requests = await unfinishedRequestsOf(store.db, runtime.id);
      const digest = sha256(JSON.stringify(requests)).slice(0, 32);
      const hasChanged =
        digest === input.unless_digest && (await settlesWithin(change.promise, Math.max(0, deadline - Date.now())));
      if (!hasChanged || signal().aborted) return { requests, digest };
    } finally {
      for (const stop of stops) stop();
    }
  }
}
