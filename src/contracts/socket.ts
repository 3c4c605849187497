import type { IErrorBody } from './errors.ts';

/** The one line that a client writes on a connection. */
export interface ISocketRequest {
  schemaVersion: 1;
  runtimeEpoch: string;
  request: unknown;
}

/** The first line back. For `subscribe` its result is null, and `ISocketStreamFrame`s follow. */
export type ISocketResponse = { schemaVersion: 1; runtimeEpoch: string } & (
  | { kind: string; result: unknown }
  | { error: IErrorBody }
);

/** `isEnd` tells a controller that stopped from one that died. */
export type ISocketStreamFrame = { event: unknown } | { error: IErrorBody } | { isEnd: true };
