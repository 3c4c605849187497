import { setTimeout as sleep } from 'node:timers/promises';
import { HUB_LIMITS, HubError, type IHubEvent, notFound } from '../../contracts/index.ts';
import { findActors, unauthorized } from '../authentication/credentials.ts';
import type { IHub } from '../hub.ts';
import { readAfter } from '../log/reads.ts';
import { findReaders } from '../permissions/readers.ts';
import { canSee } from '../permissions/rules.ts';
import { frame, type Peer } from './peer.ts';

/**
 * The pause between two deliveries of a session's events grows by this much for each of its sockets. A pause lets one
 * write carry several events.
 */
const PAUSE_MS_PER_PEER = 0.12;
const MAX_PAUSE_MS = 40;

/** Consecutive events, encoded for readers who can see the same ones. */
interface IBatch {
  bytes: Buffer;
  /** The offset in `bytes` of each event's frame. */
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

/** Sends each socket the events after its cursor. Sockets whose readers see the same events share one buffer. */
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
 * This process's sockets on one session. New events are read from the database, once for all sockets. They therefore
 * arrive in the log's order whichever process wrote them, and a missed notification only delays them.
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

  /** Delivers any new events. With `mayAccessDiffer`, it also closes the sockets of users who have lost access. */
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
        const pauseMs = Math.min(this.peers.size * PAUSE_MS_PER_PEER, MAX_PAUSE_MS);
        if (pauseMs >= 1) await sleep(pauseMs);
      }
    } catch (cause) {
      this.#hub.log('New events could not be read for the sockets of a session', cause);
      for (const peer of this.peers) peer.end(new HubError('unavailable', 'The database is unreachable.'));
    }
    this.#isPumping = false;
  }

  /**
   * Reads and delivers one page. Access is checked after the read, so nobody gets an event written after they lost it.
   */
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
