import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type ILocation, mismatchWarnings } from '../../../controller/client/index.ts';
import { requestOwner, requireOwner } from '../../../controller/client/socket.ts';
import {
  checkGit,
  checkStorage,
  diagnoseProviders,
  type IBuiltInDiagnosis,
  type IGitCheck,
  type ISpawnOptions,
  inProject,
  spawnOwned,
} from '../../../controller/entries/doctor.ts';
import { awakeTimeout } from '../../../shared/base/async.ts';
import { hasErrorCode, toHqError } from '../../../shared/base/errors.ts';
import { chooseDriver } from '../../../shared/node/sqlite.ts';
import { EXIT, type IInvocation, printResult } from '../../framework/index.ts';
import type { ICliPathValues } from './flags.ts';

interface IControllerDiagnosis {
  stateRoot: string;
  state: 'running' | 'stopped' | 'unusable';
  pid: number | null;
  fix: string | null;
}

async function diagnoseController(location: ILocation): Promise<IControllerDiagnosis> {
  const { stateRoot } = location;
  try {
    await chooseDriver();
    await checkStorage(stateRoot);
    const owner = requireOwner(stateRoot);
    await requestOwner(stateRoot, owner, { kind: 'status' }, { signal: awakeTimeout(5000) });
    return { stateRoot, state: 'running', pid: owner.pid, fix: mismatchWarnings(owner, location).join(' ') || null };
  } catch (error) {
    if (hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING'))
      return { stateRoot, state: 'stopped', pid: null, fix: null };
    const fix = hasErrorCode(error, 'JG_AGENT_HQ_TRANSPORT_FAILED')
      ? 'The controller does not answer. End its process.'
      : toHqError(error).message;
    return { stateRoot, state: 'unusable', pid: null, fix };
  }
}

function describe(providers: IBuiltInDiagnosis[], git: IGitCheck, controller: IControllerDiagnosis): string {
  const entry = (facts: string, fix: string | null): string => (fix ? `✗ ${facts}\n  ${fix}` : `✓ ${facts}`);
  const providerLines = providers.map(({ provider, path, version, isSignedIn, fix, warnings }): string => {
    const signIn = isSignedIn === null ? '' : isSignedIn ? ', signed in' : ', signed out';
    const facts = path ? `${provider} ${version ?? ''} at ${path}${signIn}` : `${provider} was not found`;
    return [entry(facts, fix), ...warnings.map((warning) => `  ! ${warning}`)].join('\n');
  });
  const state = {
    running: `is running as process ${controller.pid}`,
    stopped: 'is not running, and starts when needed',
    unusable: 'cannot be used',
  };
  return [
    ...providerLines,
    entry(git.version ? `Git ${git.version}` : 'Git was not found', git.problem),
    entry(`The controller ${state[controller.state]} (${controller.stateRoot})`, controller.fix),
  ].join('\n');
}

/** Exits 0 when a turn could run: one provider is ready, and the state root can be used. */
export async function doctor(invocation: IInvocation<ICliPathValues>): Promise<number> {
  const location = invocation.location();
  const records = mkdtempSync(join(tmpdir(), 'jg-agent-hq-doctor-'));
  try {
    const paths = { claudePath: invocation.values.claudePath, codexPath: invocation.values.codexPath };
    const context = {
      env: inProject(location.env, location.project),
      spawn: (options: ISpawnOptions) => spawnOwned(records, options),
    };
    const [providers, git, controller] = await Promise.all([
      diagnoseProviders(paths, context),
      checkGit(context.env),
      diagnoseController(location),
    ]);
    const isReady = providers.some(({ fix }) => fix === null) && controller.state !== 'unusable';
    printResult(invocation, 'doctor', { isReady, providers, git, controller }, () =>
      describe(providers, git, controller),
    );
    return isReady ? EXIT.done : EXIT.failed;
  } finally {
    rmSync(records, { recursive: true, force: true });
  }
}
