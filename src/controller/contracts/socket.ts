import type { IErrorBody } from '../../shared/base/errors.ts';

/** The line that a client writes for a request. */
export interface ISocketRequest {
  schemaVersion: 1;
  runtimeEpoch: string;
  /** The client would send another request on this connection, if the response says `isKept`. */
  mayKeep?: boolean;
  /** The client's environment, for the agents and the CLIs that the request starts. */
  env?: Readonly<Record<string, string | undefined>>;
  request: unknown;
}

/** The first line back. For `subscribe` its result is null, and `ISocketStreamFrame`s follow. */
export type ISocketResponse = { schemaVersion: 1; runtimeEpoch: string } & (
  | { kind: string; result: unknown; isKept?: boolean }
  | { error: IErrorBody }
);

/** One line of a subscription. `isEnd` is sent when the controller stops cleanly, which tells that from a crash. */
export type ISocketStreamFrame = { event: unknown } | { error: IErrorBody } | { isEnd: true };
