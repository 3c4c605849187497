import { createHubApi } from '../client/hub/api.ts';
import { conflict } from '../contracts/errors.ts';
import type { IHubProject, IHubRuntime } from '../contracts/hub/values.ts';
import { parseInput } from '../contracts/parse.ts';
import { RulesSchema } from '../contracts/settings.ts';
import { onAbort } from '../platform/async.ts';
import { ensurePrivateDirectory } from '../platform/files.ts';
import { tryKernelLock } from '../platform/kernel-lock.ts';
import { Redactor } from '../platform/redact.ts';
import { type IConnector, insisting } from './context.ts';
import { registerAgents } from './offers.ts';
import { bindFolder, type IPairingChoices } from './pairing.ts';
import { connectorPaths, saveState } from './state.ts';
import { setUploading, uploadLocalTurns } from './uploads.ts';
import { keepOnline, serveRequests } from './work.ts';

export interface IConnectorOptions extends IPairingChoices, Pick<IConnector, 'settings' | 'rules' | 'stopping'> {
  providers: string[];
  isUploading: boolean;
  onReady(ready: { url: string; project: IHubProject; workspaceRoot: string; runtimes: IHubRuntime[] }): void;
}

/** Resolves when it is stopped, and rejects when the hub will have no more of it. */
export async function runConnector(options: IConnectorOptions): Promise<void> {
  const { stateRoot, hq, settings, rules, report } = options;
  parseInput(RulesSchema.optional(), rules, 'rules');
  ensurePrivateDirectory(stateRoot);
  const unlock = await tryKernelLock(connectorPaths(stateRoot).lock);
  if (!unlock) throw conflict('Another "hub connect" is running for this folder.');
  const end = new AbortController();
  const stopping = end.signal;
  onAbort(options.stopping, () => end.abort());
  try {
    const { state, project } = await bindFolder(options, (api) => insisting(api, stopping, report));
    const api = createHubApi(state.url, state.token);
    const connector: IConnector = {
      ...{ hq, settings, rules, report, stopping, state, api },
      insist: insisting(api, stopping, report),
      save: (): void => saveState(stateRoot, state),
      redactor: new Redactor(process.env),
    };
    const runtimes = await registerAgents(connector, options.providers);
    await setUploading(connector, options.isUploading);
    options.onReady({ url: state.url, project, workspaceRoot: state.workspaceRoot, runtimes });
    await Promise.all([
      ...runtimes.flatMap((runtime) => [serveRequests(connector, runtime), keepOnline(connector, runtime)]),
      state.uploads && uploadLocalTurns(connector, state.uploads),
    ]);
  } catch (error) {
    if (!options.stopping.aborted) throw error;
  } finally {
    end.abort();
    unlock();
  }
}
