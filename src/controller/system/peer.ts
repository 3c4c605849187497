// Which processes are at the other end of a local connection.

import { execFileSync } from 'node:child_process';
import { readdirSync, readlinkSync } from 'node:fs';
import type { Socket } from 'node:net';
import type { ILibc } from './libc.ts';
import { listProcesses, readProc } from './process-table.ts';

/** SOL_SOCKET with SO_PEERCRED, or SOL_LOCAL with LOCAL_PEERPID. Either way the process ID comes first. */
const [PEER_LEVEL, PEER_OPTION] = process.platform === 'linux' ? [1, 17] : [0, 2];
const TCP_ESTABLISHED = '01';

/**
 * The PIDs at the other end of a connection. Empty when none is visible to us, and null when the peer has disconnected
 * and cannot be identified.
 */
export type IPeers = number[] | null;

export function peersOfUnixSocket(libc: ILibc, socket: Socket): IPeers {
  const descriptor = (socket as { _handle?: { fd?: number } })._handle?.fd ?? -1;
  const credentials = new Int32Array(3);
  if (libc.getsockopt(descriptor, PEER_LEVEL, PEER_OPTION, credentials, Uint32Array.of(credentials.byteLength)) !== 0)
    return null;
  // A client outside the controller's container has no ID inside it.
  return credentials[0] ? [credentials[0]] : [];
}

function findTcpSocket(localPort: number, remotePort: number): { state: string; inode: string } | undefined {
  const portOf = (address: string = ''): number => Number.parseInt(address.slice(-4), 16);
  const rows = `${readProc('net/tcp')}${readProc('net/tcp6')}`.split('\n').map((line) => line.trim().split(/\s+/));
  const row = rows.find(([, local, remote]) => portOf(local) === localPort && portOf(remote) === remotePort);
  return row && { state: row[3] ?? '', inode: row[9] ?? '0' };
}

function holds(pid: number, inode: string): boolean {
  const attempt = <Value>(read: () => Value): Value | undefined => {
    try {
      return read();
    } catch {
      // The process or the descriptor has gone, or the process is another user's.
      return undefined;
    }
  };
  const descriptors = attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? [];
  return descriptors.some((name) => attempt(() => readlinkSync(`/proc/${pid}/fd/${name}`)) === `socket:[${inode}]`);
}

function askLsof(clientPort: number, serverPort: number): IPeers {
  const args = ['-nP', `-iTCP@127.0.0.1:${clientPort}`, '-sTCP:ESTABLISHED', '-Fpn'];
  try {
    const processes = execFileSync('/usr/sbin/lsof', args, { encoding: 'utf8' }).split(/^p/m);
    return processes
      .filter((text) => text.includes(`:${clientPort}->127.0.0.1:${serverPort}`))
      .map((text) => Number.parseInt(text, 10));
  } catch {
    // The lookup exits with 1 when the connection is no longer established.
    return null;
  }
}

/**
 * The processes at the other end of a loopback TCP connection. Only those that pass `isOfInterest` are searched, since
 * the search is the slow part.
 */
export function peersOfTcpSocket(
  { localPort = 0, remotePort = 0 }: Socket,
  isOfInterest: (pid: number) => boolean,
): IPeers {
  if (process.platform !== 'linux') return askLsof(remotePort, localPort);
  if (remotePort === 0) return null;
  const client = findTcpSocket(remotePort, localPort);
  // The client has no socket on this machine. If our end is still connected, the client is outside it, as the host of a
  // virtual machine can be.
  if (!client) return findTcpSocket(localPort, remotePort)?.state === TCP_ESTABLISHED ? [] : null;
  const holders = listProcesses().flatMap(({ pid }) => (isOfInterest(pid) && holds(pid, client.inode) ? [pid] : []));
  // If the client closed its socket during the search, finding no holder proves nothing, so the peer is unknown.
  const isStillHeld = client.inode !== '0' && findTcpSocket(remotePort, localPort)?.inode === client.inode;
  return holders.length > 0 || isStillHeld ? holders : null;
}
