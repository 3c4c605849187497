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
  /** Its model and settings. A request with others gets a new thread. */
  recipe: string;
  /** It has been given the session up to this sequence. */
  through: number;
  /** Its latest requests. It knows those, and what it answered. */
  requestIds: string[];
}

/** A request that has been claimed, until the hub has its response. */
export interface IJob {
  runtime_id: string;
  /** The controller has accepted its input. */
  isSent?: true;
  response?: IHubResponse;
}

export interface IConnectorState {
  version: typeof VERSION;
  url: string;
  token: string;
  /** Of the pairing code, so that the same command line works again. */
  codeHash: string;
  projectId?: string;
  workspaceRoot: string;
  choices?: IConnectorChoices | undefined;
  /** By session and runtime. */
  threads: Record<string, IBoundThread>;
  /** By the request's event ID. */
  jobs: Record<string, IJob>;
  /** Present while local turns are uploaded. `cursor` is in the controller's journal, and `since` is when they began to be. */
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

/** Null when the folder has never been paired. */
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
    // Reported below.
  }
  throw new HqError(
    'JG_AGENT_HQ_STORAGE_INVALID',
    `${path} is damaged, or from a later version. Upgrade, or delete it and pair again.`,
  );
}

/** The caller holds the connector's lock. */
export function saveState(stateRoot: string, state: IConnectorState): void {
  writePrivateFile(connectorPaths(stateRoot).state, JSON.stringify(state), { isDurable: true });
}

export function notPaired(): HqError {
  return new HqError(
    'JG_AGENT_HQ_NOT_FOUND',
    'This folder is not connected to a hub. Choose "Connect an agent" on its page, and run the command that it gives.',
  );
}
