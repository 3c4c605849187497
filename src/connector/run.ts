import { isDeepStrictEqual } from 'node:util';
import { RulesSchema } from '../controller/contracts/threads/settings.ts';
import { createHubApi } from '../hub/client/index.ts';
import type { IHubProject, IHubRuntime } from '../hub/contracts/index.ts';
import { onAbort } from '../shared/base/async.ts';
import { conflict, HqError } from '../shared/base/errors.ts';
import { parseInput } from '../shared/base/parse.ts';
import { ensurePrivateDirectory } from '../shared/node/files.ts';
import { tryKernelLock } from '../shared/node/kernel-lock.ts';
import { Redactor } from '../shared/node/redact.ts';
import { type IConnectorChoices, mergeChoices, NO_CHOICES } from './choices.ts';
import { type IConnector, withRetries } from './context.ts';
import { registerAgents } from './offers.ts';
import { bindFolder, type IPairingChoices } from './pairing.ts';
import { connectorPaths, readState, saveState } from './state.ts';
import { setUploading, uploadLocalTurns } from './uploads.ts';
import { keepOnline, serveRequests } from './work.ts';

export interface IConnectorOptions extends Omit<IPairingChoices, 'confinement'>, Pick<IConnector, 'stopping'> {
  /** The choices given for this run, which are merged into the saved ones. */
  given: IConnectorChoices;
  /** Whether to discard the saved choices first. */
  isReset: boolean;
  /** Whether to upload the turns that the person runs locally in the connector's threads. */
  isUploading: boolean;
  onReady(ready: {
    url: string;
    project: IHubProject;
    workspaceRoot: string;
    runtimes: IHubRuntime[];
    choices: IConnectorChoices;
  }): void;
}

/**
 * Runs a connector. Resolves when `stopping` aborts, and rejects if the hub refuses it, as after its device is revoked.
 */
export async function runConnector(options: IConnectorOptions): Promise<void> {
  const { stateRoot, hq, given, report } = options;
  parseInput(RulesSchema.optional(), given.rules, 'rules');
  ensurePrivateDirectory(stateRoot);
  const unlock = await tryKernelLock(connectorPaths(stateRoot).lock);
  if (!unlock) throw conflict('Another "hub connect" is running for this folder.');
  const end = new AbortController();
  const stopping = end.signal;
  onAbort(options.stopping, () => end.abort());
  try {
    const kept = readState(stateRoot)?.choices ?? NO_CHOICES;
    const choices = mergeChoices(options.isReset ? NO_CHOICES : kept, given);
    const { settings } = choices;
    const rules = parseInput(RulesSchema.optional(), choices.rules, 'rules');
    const { state, project } = await bindFolder({ ...options, confinement: choices }, (api) =>
      withRetries(api, stopping, report),
    );
    const api = createHubApi(state.url, state.token);
    const connector: IConnector = {
      hq,
      settings,
      rules,
      report,
      stopping,
      state,
      api,
      retryingApi: withRetries(api, stopping, report),
      save: (): void => saveState(stateRoot, state),
      redactor: new Redactor(process.env),
    };
    const runtimes = await registerAgents(connector, choices.providers).catch((error: unknown): never => {
      if (!(error instanceof HqError) || isDeepStrictEqual(choices, mergeChoices(NO_CHOICES, given))) throw error;
      const message = `${error.message} The flags of earlier starts are still in force, and --reset forgets them.`;
      throw HqError.fromBody({ ...error.toJSON(), message });
    });
    await setUploading(connector, options.isUploading);
    options.onReady({ url: state.url, project, workspaceRoot: state.workspaceRoot, runtimes, choices });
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
