// What the controller gives a provider when it creates one.

import type { IEnvironment } from '../../shared/node/environment.ts';
import type { IProviderStatus } from '../contracts/threads/providers.ts';
import type { IOwnedProcess, ISpawnOptions } from '../system/owned-process.ts';
import type { IProviderAgentTools } from './port-tools.ts';

export interface IProviderContext {
  allowedRoots: readonly string[];
  runtimeEpoch: string;
  /** The controller's state root. Hide it from the agent, where the CLI has a sandbox. */
  stateRoot: string;
  /** The command line for a CLI's hook. It passes the hook's input to each session's `answerHook`. */
  hookCommand: readonly string[];
  /** A private directory for what can be made again, such as an index. It may not exist yet, and may be deleted. */
  cacheDirectory: string;
  /** How long the controller waits for a call before it counts as uncertain. */
  timeoutMs: number;
  /** Aborts when the controller closes its providers. */
  signal: AbortSignal;
  /** The environment of the client whose request is being served. Read it at the moment when a process starts. */
  readonly env: IEnvironment;
  events: IAgentProviderEvents;
  agentTools: IProviderAgentTools;
  /** Starts a process that is ended, with all its descendants, even if the controller is killed. */
  spawn(options: ISpawnOptions): IOwnedProcess;
  /** Writes to the controller's private log. */
  log(message: string, cause?: unknown): void;
}

export interface IAgentProviderEvents {
  /** Updates what `status` shows. An omitted field keeps its value. */
  status(change: Partial<Omit<IProviderStatus, 'provider'>>): void;
  /**
   * Reports that the last usage reading is out of date. With `isNewAccount` that reading is dropped, since it was
   * another account's.
   */
  usageChanged(change: { isNewAccount: boolean }): void;
}
