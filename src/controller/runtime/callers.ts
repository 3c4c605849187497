// Tells a person's request from one that an agent's process makes.

import type { Socket } from 'node:net';
import type { ThreadSession } from '../core/index.ts';
import { bearsMark, hasOwnMark, type IAgentTrace, prepareAgentMark, traceProcess } from '../system/agent-mark.ts';
import type { ILibc } from '../system/libc.ts';
import type { IOwnedProcess } from '../system/owned-process.ts';
import { peersOfTcpSocket, peersOfUnixSocket } from '../system/peer.ts';
import { currentConnection, type IConnection } from '../system/request-origin.ts';

/**
 * Who sent a request. `threadId` is null for another controller's agent, a plan's check, a Git hook, or a process that
 * exited before it could be identified.
 */
export type ICaller = { kind: 'person' } | { kind: 'agent'; threadId: string | null };

const PERSON: ICaller = { kind: 'person' };
const UNKNOWN_AGENT: ICaller = { kind: 'agent', threadId: null };

export class Callers {
  readonly #libc: ILibc;
  /**
   * The PID of each agent process that this controller started, by the value of `JG_AGENT_HQ_PROCESS_TREE` that its
   * descendants inherit.
   */
  readonly #roots = new Map<string, number>();
  /**
   * The signs of being an agent's process that this controller itself inherited, as it does when an agent runs a test
   * that starts it. The test has them too, so they do not make a caller count as an agent.
   */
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
    return pids.length === 0 || rootPid !== undefined || hasOwnMark({ markers, isMarked }, this.#inherited)
      ? UNKNOWN_AGENT
      : PERSON;
  }
}
