// The JSON-RPC shapes of Codex's app-server connection.
import type { HqError } from '../../../shared/base/errors.ts';

export type IRequestId = string | number;

/** A notification or, when it has an `id`, a request from the server. */
export interface IServerMessage {
  id: IRequestId | undefined;
  method: string;
  params: unknown;
}

export interface IThreadListener {
  dying?(): void;
  receive(message: IServerMessage): void;
  lost(loss: { error: HqError; isStopped: boolean }): void;
}

/** The part of an app-server connection that other modules need in order to send requests over it. */
export interface IRpcPeer {
  /** Whether the server is the daemon, which other clients use too. */
  readonly isShared: boolean;
  request(method: string, params: object): Promise<unknown>;
  refuse(id: IRequestId): void;
}
