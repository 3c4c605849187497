import { setTimeout as sleep } from 'node:timers/promises';
import type { IHubEvent } from '../../contracts/index.ts';
import { HUB_LIMITS, HubError, notFound } from '../../contracts/index.ts';
import { findActors, unauthorized } from '../authentication/credentials.ts';
import type { IHub } from '../hub.ts';
import { readAfter } from '../log/reads.ts';
import { findReaders } from '../permissions/readers.ts';
import { canSee } from '../permissions/rules.ts';
import { frame, type Peer } from './peer.ts';

/** A crowded room rests this long for each socket between two deliveries, so that one write carries several events. */
const REST_MS_PER_PEER = 0.12;
const MAX_REST_MS = 40;

/** A run of events as one kind of reader gets it. */
interface IBatch {
  bytes: Buffer;
  /** Where each event begins. */
  starts: number[];
}

function batchOf(events: IHubEvent[], isVisible: boolean[]): IBatch {
  const starts = [0];
  const frames = events.map((event, index): Buffer => {
    const cursor = event.sequence;
    const bytes = frame(isVisible[index] ? { type: 'event', cursor, event } : { type: 'cursor', cursor });
    starts.push((starts.at(-1) ?? 0) + bytes.length);
    return bytes;
  });
  return { bytes: Buffer.concat(frames), starts };
}

/** Sockets whose readers see the same events share one buffer. */
function deliver(events: IHubEvent[], peers: Peer[]): void {
  const batches = new Map<string, IBatch>();
  for (const peer of peers) {
    const { cursor = Infinity, reader } = peer;
    const first = events.findIndex(({ sequence }) => sequence > cursor);
    if (!reader || first < 0) continue;
    const isVisible = events.map((event) => canSee(event, reader));
    const kind = isVisible.join();
    const batch = batches.get(kind) ?? batchOf(events, isVisible);
    batches.set(kind, batch);
    peer.cursor = events.at(-1)?.sequence;
    peer.push(batch.bytes.subarray(batch.starts[first]));
  }
}

/**
 * This process's sockets on one session. What they are sent is read from the database, once for them all, so the order
 * is the log's whichever process wrote, and a missed notice costs only time.
 */
export class Room {
  readonly peers = new Set<Peer>();
  readonly close: () => void;
  readonly #hub: IHub;
  readonly #sessionId: string;
  #isPumping = false;
  #isDue = false;
  #isCheckDue = false;
  #checkedRevision: number | undefined;

  constructor(hub: IHub, sessionId: string) {
    this.#hub = hub;
    this.#sessionId = sessionId;
    this.close = hub.store.watch(`session ${sessionId}`, (isAll: boolean) => this.wake(isAll));
  }

  /** Sends what is new. With `mayAccessDiffer`, it also closes the sockets that have lost their right to it. */
  wake(mayAccessDiffer: boolean): void {
    this.#isDue = true;
    this.#isCheckDue ||= mayAccessDiffer;
    if (!this.#isPumping) void this.#pump();
  }

  async #pump(): Promise<void> {
    this.#isPumping = true;
    try {
      while (this.#isDue && this.peers.size > 0) {
        this.#isDue = false;
        await this.#step([...this.peers].filter(({ isOpen }) => isOpen));
        const restMs = Math.min(this.peers.size * REST_MS_PER_PEER, MAX_REST_MS);
        if (restMs >= 1) await sleep(restMs);
      }
    } catch (cause) {
      this.#hub.log('A session could not be read for its sockets', cause);
      for (const peer of this.peers) peer.end(new HubError('unavailable', 'The database does not answer.'));
    }
    this.#isPumping = false;
  }

  /** Access is checked after the events are read, so nobody gets one that was written after they were shut out. */
  async #step(peers: Peer[]): Promise<void> {
    if (peers.length === 0) return;
    const isCheckDue = this.#isCheckDue;
    this.#isCheckDue = false;
    const following = peers.filter(({ cursor }) => cursor !== undefined);
    const after = Math.min(...following.map(({ cursor }) => cursor ?? 0));
    const {
      events,
      hasMore,
      accessRevision = this.#checkedRevision,
    } = following.length > 0
      ? await readAfter(this.#hub.store.db, this.#sessionId, after, after + HUB_LIMITS.pageEvents)
      : { events: [], hasMore: false };
    if (isCheckDue || accessRevision !== this.#checkedRevision) await this.#check(peers);
    this.#checkedRevision = accessRevision;
    deliver(events, following);
    this.#isDue ||= hasMore;
  }

  async #check(peers: Peer[]): Promise<void> {
    const { db } = this.#hub.store;
    const [actors, readers] = await Promise.all([
      findActors(
        db,
        peers.map(({ ticket }) => ticket.credential_hash),
      ),
      findReaders(db, this.#sessionId),
    ]);
    for (const peer of peers) {
      peer.reader = readers.get(peer.ticket.user_id);
      if (!actors.has(peer.ticket.credential_hash)) peer.end(unauthorized());
      else if (!peer.reader) peer.end(notFound('session'));
    }
  }
}
