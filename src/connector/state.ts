// The connector's state file, which holds its device token and lets a restarted connector resume its jobs.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { IHubFields, IHubResponse } from '../hub/contracts/index.ts';
import { HqError } from '../shared/base/errors.ts';
import { checkPrivate, unlessMissing, writePrivateFile } from '../shared/node/files.ts';
import type { IConnectorChoices } from './choices.ts';

const VERSION = 1;

/** The local thread in which one agent answers in one session. */
export interface IBoundThread {
  threadId: string;
  session_id: string;
  runtime_id: string;
  content_revision: number;
  /** A hash of the thread's provider, folder and settings. A request with different ones gets a new thread. */
  recipe: string;
  /** The sequence number of the newest hub event that the thread has been given. */
  through: number;
  /**
   * The IDs of the latest requests that the thread answered. It already knows those requests and its answers to them,
   * so prompts leave them out.
   */
  requestIds: string[];
}

/** An agent request that this connector has claimed. It is kept until the hub has the response. */
export interface IJob {
  runtime_id: string;
  /** Set once the controller has accepted the input. */
  isSent?: true;
  response?: IHubResponse;
}

export interface IConnectorState {
  version: typeof VERSION;
  url: string;
  token: string;
  /** The hash of the pairing code, so that running the same command again reuses the pairing. */
  codeHash: string;
  projectId?: string;
  workspaceRoot: string;
  choices?: IConnectorChoices | undefined;
  /** The threads, keyed by `keyOf` their session and runtime. */
  threads: Record<string, IBoundThread>;
  /** The jobs, keyed by the request's event ID. */
  jobs: Record<string, IJob>;
  /**
   * Present while the person's local turns are being uploaded to the hub. `cursor` is a position in the controller's
   * journal, and `since` is when uploading was turned on.
   */
  uploads?: { cursor: number; since?: number; outbox: IHubFields<'commitLocalTurn'>[] } | undefined;
}

export function connectorPaths(stateRoot: string): { state: string; lock: string } {
  return { state: join(stateRoot, 'hub-connector.json'), lock: join(stateRoot, 'hub-connector.lock') };
}

export function newState(
  pairing: Pick<IConnectorState, 'url' | 'token' | 'codeHash' | 'workspaceRoot' | 'choices'>,
): IConnectorState {
  return { version: VERSION, ...pairing, threads: {}, jobs: {} };
}

/** Reads the state file. Returns null if the folder has never been paired. */
export function readState(stateRoot: string): IConnectorState | null {
  const path = connectorPaths(stateRoot).state;
  const text = unlessMissing((): string => {
    checkPrivate(path, 'file');
    return readFileSync(path, 'utf8');
  });
  if (text === null) return null;
  try {
    const state: IConnectorState = JSON.parse(text);
    if (state.version === VERSION) return state;
  } catch {
    // A file that does not parse is reported by the error below.
  }
  throw new HqError(
    'JG_AGENT_HQ_STORAGE_INVALID',
    `${path} is damaged, or from a later version. Upgrade, or delete it and pair again.`,
  );
}

/** Writes the state file durably. The caller must hold the connector's lock. */
export function saveState(stateRoot: string, state: IConnectorState): void {
  writePrivateFile(connectorPaths(stateRoot).state, JSON.stringify(state), { isDurable: true });
}

export function notPaired(): HqError {
  return new HqError(
    'JG_AGENT_HQ_NOT_FOUND',
    'This folder is not connected to a hub. Choose "Connect an agent" on its page, and run the command that it gives.',
  );
}
