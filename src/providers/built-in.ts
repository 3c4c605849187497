import { HqError, toHqError } from '../contracts/errors.ts';
import type { IEnvironment } from '../platform/environment.ts';
import { acpFactories, type IAcpOptions } from './acp/agents.ts';
import { CLAUDE } from './claude/cli.ts';
import { claudeFactory, type IClaudeOptions, isClaudeSignedIn } from './claude/provider.ts';
import { CODEX } from './codex/cli.ts';
import { codexFactory, type ICodexOptions, isCodexSignedIn } from './codex/provider.ts';
import { type INativeCli, locateCli, runCli, signedOut } from './native-cli.ts';
import type { IAgentProviderFactory, IProviderContext, IProviderDiagnosis } from './port.ts';

export type IBuiltInProviderOptions = IClaudeOptions & ICodexOptions & IAcpOptions;

/** The built-in providers, and then the host's own. */
export function allFactories(
  options: IBuiltInProviderOptions,
  own: readonly IAgentProviderFactory[] = [],
): IAgentProviderFactory[] {
  const ownIds = own.map(({ id }) => id);
  return [codexFactory(options), claudeFactory(options), ...acpFactories(options, ownIds), ...own];
}

async function diagnose(
  cli: INativeCli,
  chosenPath: string | undefined,
  env: IEnvironment,
  isSignedIn: (path: string) => Promise<boolean>,
): Promise<IProviderDiagnosis> {
  const report: IProviderDiagnosis = { provider: cli.name, path: null, version: null, isSignedIn: null, fix: null };
  try {
    report.path = locateCli(cli, chosenPath, env);
  } catch (error) {
    return { ...report, fix: toHqError(error).message };
  }
  const { isSuccess, stdout } = await runCli(report.path, ['--version'], env);
  if (!isSuccess)
    return { ...report, fix: `"${report.path} --version" fails. Reinstall it: npm install -g ${cli.npmPackage}` };
  report.version = stdout.match(/\d+\.\d+\S*/)?.[0] ?? null;
  try {
    report.isSignedIn = await isSignedIn(report.path);
    return { ...report, fix: report.isSignedIn ? null : signedOut(cli).message };
  } catch (error) {
    if (error instanceof HqError && error.nativeRejection) return { ...report, fix: error.message };
    return {
      ...report,
      fix: `${cli.name} did not say whether it is signed in. Run it by hand to see what is wrong with its set-up.`,
    };
  }
}

/** Checks each built-in provider's CLI without calling a model. */
export function diagnoseProviders(
  options: IBuiltInProviderOptions,
  context: Pick<IProviderContext, 'env' | 'spawn'>,
): Promise<IProviderDiagnosis[]> {
  return Promise.all([
    diagnose(CODEX, options.codexPath, context.env, (path: string) => isCodexSignedIn(path, context)),
    diagnose(CLAUDE, options.claudePath, context.env, (path: string) => isClaudeSignedIn(path, context.env)),
  ]);
}
