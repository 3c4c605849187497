// Pairs this device with a hub, and binds the folder to one project.

import { hostname } from 'node:os';
import { createHubApi, type IHubApi } from '../hub/client/index.ts';
import { type IHubProject, isHubError } from '../hub/contracts/index.ts';
import { awakeTimeout } from '../shared/base/async.ts';
import { conflict, invalidRequest } from '../shared/base/errors.ts';
import { sha256 } from '../shared/node/hash.ts';
import type { IConnectorChoices } from './choices.ts';
import type { IConnector } from './context.ts';
import { findTurn } from './job.ts';
import { type IConnectorState, newState, notPaired, readState, saveState } from './state.ts';

const REVOKE_TIMEOUT_MS = 5000;

export interface IPairingChoices extends Pick<IConnector, 'hq' | 'report'> {
  stateRoot: string;
  /** The folder that agents work in. Undefined keeps the one saved with the pairing. */
  workspaceRoot: string | undefined;
  defaultWorkspace(): string;
  url: string | undefined;
  code: string | undefined;
  project: string | undefined;
  deviceName: string | undefined;
  /** The choices to save with the pairing. */
  confinement: IConnectorChoices;
}

/**
 * When a new pairing replaces a device, stops that device's turns and revokes it, which pauses its requests on the hub.
 */
async function revokeOldDevice(choices: IPairingChoices, { url, token, jobs }: IConnectorState): Promise<void> {
  for (const requestId of Object.keys(jobs)) await (await findTurn(choices, requestId))?.interrupt();
  const api = createHubApi(url, token);
  const deadline = awakeTimeout(REVOKE_TIMEOUT_MS);
  try {
    await api('revokeDevice', { device_id: (await api('me', {}, deadline)).device_id }, deadline);
  } catch (error) {
    if (isHubError(error, 'unauthorized')) return;
    const message = `This folder's earlier device could not be revoked. Do that under Account at ${url}.`;
    choices.report({ type: 'warning', message });
  }
}

/**
 * Reuses the saved pairing, or claims a new one. A code works only once, so its token is saved before anything can
 * fail.
 */
async function pair(choices: IPairingChoices): Promise<IConnectorState> {
  const { stateRoot, url, code, deviceName, defaultWorkspace, confinement } = choices;
  const saved = readState(stateRoot);
  const codeHash = code && sha256(code.trim());
  if (saved && (url ?? saved.url) === saved.url && (codeHash ?? saved.codeHash) === saved.codeHash) {
    saved.choices = confinement;
    saveState(stateRoot, saved);
    return saved;
  }
  const origin = url ?? saved?.url;
  if (!code || !codeHash)
    throw url
      ? invalidRequest(`Pairing with ${url} needs the --code from "Connect an agent" on its page.`)
      : notPaired();
  if (!origin) throw invalidRequest("Pairing needs the hub's URL.");
  const workspaceRoot = defaultWorkspace();
  const { token } = await createHubApi(origin)('claimGrant', {
    authorization_token: code,
    device_name: deviceName ?? hostname(),
  });
  const state = newState({ url: origin, token, codeHash, workspaceRoot, choices: confinement });
  saveState(stateRoot, state);
  if (saved) await revokeOldDevice(choices, saved);
  return state;
}

function chooseProject(projects: IHubProject[], wanted: string | undefined): IHubProject {
  const normalize = (text: string): string => text.trim().normalize().toLowerCase();
  const found = projects.filter(
    ({ id, title }) => wanted === undefined || [id, title].map(normalize).includes(normalize(wanted)),
  );
  if (found[0] && found.length === 1) return found[0];
  const problem =
    found.length > 1 ? 'More than one project matches' : `You are in no project${wanted ? ` "${wanted}"` : ''}`;
  const choices = projects.map(({ id, title }) => `${id} (${title})`).join(', ');
  throw invalidRequest(
    `${problem}. This device is paired: run "hub connect --project ID"${choices && ` with one of ${choices}`}.`,
  );
}

/** Pairs the device if necessary, and binds the folder to a project. */
export async function bindFolder(
  choices: IPairingChoices,
  withRetries: (api: IHubApi) => IHubApi,
): Promise<{ state: IConnectorState; project: IHubProject }> {
  const state = await pair(choices);
  const { projects } = await withRetries(createHubApi(state.url, state.token))('listProjects', {});
  const project = chooseProject(projects, choices.project ?? state.projectId);
  if (state.projectId !== undefined && state.projectId !== project.id)
    throw conflict('This folder is bound to another project. To change that, pair it again with a new --code.');
  Object.assign(state, { projectId: project.id, workspaceRoot: choices.workspaceRoot ?? state.workspaceRoot });
  saveState(choices.stateRoot, state);
  return { state, project };
}
