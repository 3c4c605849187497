// Tells a person's request from one that an agent's process makes.

import type { Socket } from 'node:net';
import type { ThreadSession } from '../core/index.ts';
import { bearsMark, type IAgentTrace, prepareAgentMark, traceProcess } from '../system/agent-mark.ts';
import type { ILibc } from '../system/libc.ts';
import type { IOwnedProcess } from '../system/owned-process.ts';
import { peersOfTcpSocket, peersOfUnixSocket } from '../system/peer.ts';
import { currentConnection, type IConnection } from '../system/request-origin.ts';

/** `threadId` is null for another controller's agent, a check, a hook, or a process that has left without a trace. */
export type ICaller = { kind: 'person' } | { kind: 'agent'; threadId: string | null };

const PERSON: ICaller = { kind: 'person' };
const UNKNOWN_AGENT: ICaller = { kind: 'agent', threadId: null };

export class Callers {
  readonly #libc: ILibc;
  /** The root of each agent's process tree, by its marker. */
  readonly #roots = new Map<string, number>();
  /** A controller that an agent's test has started shares that agent's marks with the test, so they prove nothing. */
  readonly #inherited = traceProcess(process.pid);
  readonly #traces = new WeakMap<Socket, IAgentTrace[] | null>();

  static async create(): Promise<Callers> {
    return new Callers(await prepareAgentMark());
  }

  private constructor(libc: ILibc) {
    this.#libc = libc;
  }

  /** Counts a process, and all that it starts, as an agent's. */
  track(child: IOwnedProcess): IOwnedProcess {
    const { marker, pid } = child;
    if (marker !== undefined && pid !== undefined) {
      this.#roots.set(marker, pid);
      void child.ended.then(() => this.#roots.delete(marker));
    }
    return child;
  }

  /** Who made the request that is being served. */
  current(sessions: ReadonlyMap<string, ThreadSession>): ICaller {
    const connection = currentConnection();
    if (!connection) return PERSON;
    const traces = this.#traces.get(connection.socket) ?? this.#trace(connection);
    this.#traces.set(connection.socket, traces);
    const callers = traces?.map((trace) => this.#identify(trace, sessions)) ?? [UNKNOWN_AGENT];
    return callers.find(({ kind }) => kind === 'agent') ?? PERSON;
  }

  #trace({ socket, isHttp }: IConnection): IAgentTrace[] | null {
    const peers = isHttp ? peersOfTcpSocket(socket, bearsMark) : peersOfUnixSocket(this.#libc, socket);
    return peers?.map(traceProcess) ?? null;
  }

  #identify(
    { pids, environment, markers, isMarked }: IAgentTrace,
    sessions: ReadonlyMap<string, ThreadSession>,
  ): ICaller {
    if (pids[0] === process.pid) return PERSON;
    const roots = [...this.#roots.values()];
    const rootPid =
      pids.find((pid) => roots.includes(pid)) ?? markers.map((each) => this.#roots.get(each)).find(Boolean);
    const owner = [...sessions].find(([, { native }]) => native?.ownsProcess?.({ rootPid, environment }));
    if (owner) return { kind: 'agent', threadId: owner[0] };
    const inherited = this.#inherited;
    const hasOwnMark = inherited.isMarked ? markers.some((each) => !inherited.markers.includes(each)) : isMarked;
    return pids.length === 0 || rootPid !== undefined || hasOwnMark ? UNKNOWN_AGENT : PERSON;
  }
}
