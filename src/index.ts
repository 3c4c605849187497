/// <reference lib="esnext.disposable" preserve="true" />

export { connect, type IConnectOptions } from './client/connect.ts';
export type { IAnswers, IApprovalHandler, IApprovalHandlers, IPendingApproval } from './client/sdk/approvals.ts';
export type { ISubscribeOptions } from './client/sdk/channel.ts';
export type { HqClient, IApprovals, ICreateThreadOptions, IThreads, ITurns } from './client/sdk/client.ts';
export type { ITurnOutcome, ITurnStatus } from './client/sdk/outcome.ts';
export type { ISendOptions, Thread } from './client/sdk/thread.ts';
export type { Turn } from './client/sdk/turn.ts';
export type { IWaitOptions } from './client/sdk/turn-wait.ts';
export { requestAgentHq } from './client/socket.ts';
export * from './contracts/index.ts';
export { acquireHqLock, type IHqLockOptions, withHqLock } from './locks/acquire.ts';
export type { IHqLockOwner, IHqLockState, IOwnerLiveness } from './locks/lock-file.ts';
export {
  getOwnerLiveness,
  HQ_LOCK_FILE,
  RUNTIME_DIRECTORY,
  readHqLockState,
  releaseHqLock,
} from './locks/lock-file.ts';
export type { IEnvironment } from './platform/environment.ts';
export type { IOwnedProcess, IProcessEnd, ISpawnOptions } from './platform/owned-process.ts';
export type * from './providers/port.ts';
export { createAgentHq, type IAgentHq } from './runtime/create.ts';
export type { IAgentHqOptions } from './runtime/options.ts';
export { isPreviousRuntimeStopped } from './runtime/ownership.ts';
