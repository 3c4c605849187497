import { stripVTControlCharacters } from 'node:util';
import { toHqError } from '../../shared/base/errors.ts';
import { acpFactories, type IAcpOptions } from './acp/index.ts';
import { CLAUDE, claudeFactory, type IClaudeOptions, inspectClaude } from './claude/index.ts';
import { runCli } from './cli-command.ts';
import { signedOut } from './cli-errors.ts';
import { CODEX, codexFactory, type ICodexOptions, inspectCodex } from './codex/index.ts';
import { type IDiagnosisContext, type ISetup, type IVersionedCli, locateCli } from './native-cli.ts';
import type { IAgentProviderFactory, IProviderDiagnosis } from './port.ts';

export type IBuiltInProviderOptions = IClaudeOptions & ICodexOptions & IAcpOptions;

/** The built-in providers, and then the host's own. */
export function allFactories(
  options: IBuiltInProviderOptions,
  own: readonly IAgentProviderFactory[] = [],
): IAgentProviderFactory[] {
  const ownIds = own.map(({ id }) => id);
  return [codexFactory(options), claudeFactory(options), ...acpFactories(options, ownIds), ...own];
}

export interface IBuiltInDiagnosis extends IProviderDiagnosis {
  /** Problems that limit the provider without stopping its turns. */
  warnings: string[];
}

function versionWarnings({ name, npmPackage, oldestVersion }: IVersionedCli, version: string | null): string[] {
  if (!version || version.localeCompare(oldestVersion, 'en', { numeric: true }) >= 0) return [];
  return [`The oldest supported version of ${name} is ${oldestVersion}. Update it: npm install -g ${npmPackage}`];
}

async function diagnose(
  cli: IVersionedCli,
  chosenPath: string | undefined,
  context: IDiagnosisContext,
  inspect: (path: string, context: IDiagnosisContext) => Promise<ISetup>,
): Promise<IBuiltInDiagnosis> {
  const { name } = cli;
  const report: IBuiltInDiagnosis = {
    provider: name,
    path: null,
    version: null,
    isSignedIn: null,
    fix: null,
    warnings: [],
  };
  try {
    report.path = locateCli(cli, chosenPath, context.env);
    const { isSuccess, stdout, toError } = await runCli(cli, report.path, ['--version'], context.env);
    if (!isSuccess) throw toError();
    report.version = stripVTControlCharacters(stdout).match(cli.versionPattern)?.[1] ?? null;
    report.warnings = versionWarnings(cli, report.version);
    const { isSignedIn, whyNoAgentTools } = await inspect(report.path, context);
    if (whyNoAgentTools) report.warnings.push(`Its threads run without the agent tools, because ${whyNoAgentTools}.`);
    return { ...report, isSignedIn, fix: isSignedIn ? null : signedOut(cli).message };
  } catch (error) {
    const unknown = `${name} gave an answer that could not be understood. Run it by hand to see what is wrong with its set-up.`;
    return { ...report, fix: toHqError(error, 'JG_AGENT_HQ_PROVIDER_FAILED', unknown).message };
  }
}

/** Checks each built-in provider's CLI without calling a model. */
export function diagnoseProviders(
  options: IBuiltInProviderOptions,
  context: IDiagnosisContext,
): Promise<IBuiltInDiagnosis[]> {
  return Promise.all([
    diagnose(CODEX, options.codexPath, context, inspectCodex),
    diagnose(CLAUDE, options.claudePath, context, inspectClaude),
  ]);
}
