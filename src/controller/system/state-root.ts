import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { HqError } from '../../shared/base/errors.ts';
import { checkPrivate, systemCode, unlessMissing } from '../../shared/node/files.ts';

export interface IStatePaths {
  owner: string;
  ownerLock: string;
  socket: string;
  database: string;
  actionKey: string;
  witness: string;
  processes: string;
  cache: string;
  worktrees: string;
  uploads: string;
  environments: string;
  due: string;
  service: string;
  inbox: string;
  variables: string;
  planFolders: string;
  httpToken: string;
  httpPort: string;
  httpCodes: string;
  log: string;
}

export function statePaths(stateRoot: string): IStatePaths {
  return {
    owner: join(stateRoot, 'hq-owner.json'),
    ownerLock: join(stateRoot, 'hq-owner.lock'),
    socket: join(stateRoot, 'hq.sock'),
    database: join(stateRoot, 'hq.sqlite'),
    actionKey: join(stateRoot, 'action.key'),
    witness: join(stateRoot, 'hq.witness'),
    processes: join(stateRoot, 'processes'),
    cache: join(stateRoot, 'cache'),
    worktrees: join(stateRoot, 'worktrees'),
    uploads: join(stateRoot, 'uploads'),
    environments: join(stateRoot, 'environments'),
    due: join(stateRoot, 'due'),
    service: join(stateRoot, 'service'),
    inbox: join(stateRoot, 'inbox.json'),
    variables: join(stateRoot, 'variables.json'),
    planFolders: join(stateRoot, 'plan-folders.json'),
    httpToken: join(stateRoot, 'http.token'),
    httpPort: join(stateRoot, 'http.port'),
    httpCodes: join(stateRoot, 'http.codes'),
    log: join(stateRoot, 'hq.log'),
  };
}

/** The content of `hq-owner.json`: which controller has the state root, and how to reach it. */
export interface IRuntimeOwner {
  pid: number;
  stateRoot: string;
  runtimeEpoch: string;
  ledgerId: string;
  version: string;
  socketPath: string;
  /**
   * A hash of the environment variables that choose the providers' accounts. It is set only by a controller that gives
   * every agent one fixed environment.
   */
  accountFingerprint?: string | undefined;
  startedAt: number;
}

function readPrivateRecord(stateRoot: string, path: string): string {
  try {
    checkPrivate(stateRoot, 'directory');
    checkPrivate(path, 'file', lstatSync(path));
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (systemCode(error) !== 'EACCES' && systemCode(error) !== 'EPERM') throw error;
    const message = `This process may not read the state root ${stateRoot}. An agent's sandbox hides it, so run the command from your own shell.`;
    throw new HqError('JG_AGENT_HQ_ACCESS_DENIED', message, { cause: error });
  }
}

/** Reads the owner record. Null when there is none, and `unreadable` when there is one that cannot be trusted. */
export function readOwner(stateRoot: string): IRuntimeOwner | 'unreadable' | null {
  const path = statePaths(stateRoot).owner;
  const text = unlessMissing(() => readPrivateRecord(stateRoot, path));
  if (text === null) return null;
  try {
    const owner: IRuntimeOwner = JSON.parse(text);
    return typeof owner.runtimeEpoch === 'string' && typeof owner.socketPath === 'string' ? owner : 'unreadable';
  } catch {
    return 'unreadable';
  }
}
