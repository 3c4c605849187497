import { HqError } from '../../shared/base/errors.ts';
import { findExecutable, type IEnvironment } from '../../shared/node/environment.ts';
import type { IProviderContext } from './port-context.ts';

export const DIAGNOSIS_MS = 20_000;

/** A CLI that a built-in provider drives. */
export interface INativeCli {
  name: string;
  npmPackage: string;
  signInCommand: string;
}

/** The CLI of Claude Code or Codex. */
export interface IVersionedCli extends INativeCli {
  /** Finds the version, as its first group, in the output of `--version` and whatever a wrapper adds to that. */
  versionPattern: RegExp;
  /** The oldest version that we support. */
  oldestVersion: string;
}

export type IDiagnosisContext = Pick<IProviderContext, 'env' | 'spawn'>;

/** What `doctor` learns from a CLI that starts. */
export interface ISetup {
  isSignedIn: boolean;
  /**
   * A clause that names the policy which withholds the agent tools from the CLI's threads. Undefined when none does.
   */
  whyNoAgentTools: string | undefined;
}

export type INamed = Pick<INativeCli, 'name'>;

/** The value of `agentTools` in a provider's `operations`: true, or the reason why the tools are unavailable. */
export function agentToolsSupport({ agentTools }: IProviderContext): true | string {
  return agentTools.descriptors.length > 0 || 'The controller was started without them.';
}

export function locateCli(cli: INativeCli, path: string | undefined, env: IEnvironment): string {
  const found = findExecutable(path ?? cli.name, env);
  if (found) return found;
  throw new HqError(
    'JG_AGENT_HQ_PROVIDER_MISSING',
    path === undefined
      ? `${cli.name} is not on PATH. Install it (npm install -g ${cli.npmPackage}), or start the controller with --${cli.name}-path.`
      : `${cli.name} was not found: ${path} is not an executable file. Correct --${cli.name}-path.`,
    { nativeRejection: true },
  );
}
