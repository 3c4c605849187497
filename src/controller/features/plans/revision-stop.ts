import { deferred, settlesWithin } from '../../../shared/base/async.ts';
import { toHqError } from '../../../shared/base/errors.ts';
import { derivedUuid } from '../../../shared/node/hash.ts';
import type { IPlanThread } from '../../contracts/plans/records.ts';
import type { ICheckoutClaim } from '../../contracts/plans/values.ts';
import { recordChanges } from './changes.ts';
import { captureCheckouts } from './files/checkout.ts';
import type { IWrite, PlanKeeper } from './keeper.ts';
import type { IPlanServices } from './services.ts';

/** A thread may have to finish opening, then stop its turn, then close. */
const PROVIDER_STEPS = 3;

/** Closes a plan's threads, and gives those that could not be proved stopped. */
async function closeThreads(
  { store, bus, transact, providerTimeoutMs }: IPlanServices,
  directory: string,
): Promise<IPlanThread[]> {
  const deadline = performance.now() + PROVIDER_STEPS * providerTimeoutMs;
  let news = deferred();
  const stopListening = bus.listen({
    event: ({ sequence, threadId }): void => void (sequence !== null && threadId !== null && news.resolve()),
    closed: (): void => news.resolve(),
  });
  try {
    for (;;) {
      news = deferred();
      const { left } = await transact(directory, () => store.call('stopPlanThreads', directory));
      const isSettled = left.every(({ state }) => state === 'uncertain');
      if (
        isSettled ||
        performance.now() > deadline ||
        !(await settlesWithin(news.promise, deadline - performance.now()))
      )
        return left;
    }
  } finally {
    stopListening();
  }
}

/**
 * Records again the workspace files that were noted when the revising of a plan began, since agents may have written
 * more before they stopped.
 */
async function refreshCheckpoint(
  services: IPlanServices,
  keeper: PlanKeeper,
  directory: string,
  revisionId: string,
): Promise<void> {
  const earlier = (await keeper.observe(directory)).reading.coordination.checkpoint?.checkouts ?? [];
  if (earlier.length === 0) return;
  const claims = earlier.map(({ repository, directory: place, claimReference, files }): ICheckoutClaim => {
    return { repository, directory: place, claimReference, paths: files.map(({ path }) => path) };
  });
  const checkouts = await captureCheckouts(services, claims);
  const id = derivedUuid(revisionId, 'checkpoint');
  await keeper.change(directory, { id, digest: id }, async ({ reading }): Promise<IWrite | null> => {
    const { coordination } = reading;
    if (!reading.copy) return null;
    if (!coordination.checkpoint || coordination.revising?.event.id !== revisionId) return null;
    return recordChanges(reading, { ...coordination, checkpoint: { ...coordination.checkpoint, checkouts } });
  });
}

/**
 * Stops a plan's threads so that it can be revised. Editing is allowed once every thread is known to have stopped.
 * Otherwise the reason is recorded.
 */
export async function stopForRevision(
  services: IPlanServices,
  keeper: PlanKeeper,
  { directory, revisionId, invocationId }: { directory: string; revisionId: string; invocationId: string },
): Promise<void> {
  let detail: string | null = null;
  try {
    const [stuck] = await closeThreads(services, directory);
    if (stuck)
      detail = `Thread ${stuck.name} is ${stuck.state}, so its agent may still be at work. Recover or close it, then revise again.`;
    else await refreshCheckpoint(services, keeper, directory, revisionId);
  } catch (error) {
    detail = toHqError(error).message;
  }
  await services.bus.committed(services.store.call('settleLease', { directory, invocationId, detail }));
}
