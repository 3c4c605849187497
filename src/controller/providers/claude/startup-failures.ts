import { z } from 'zod';
import { HqError, type IErrorCode } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { quoteOutput } from '../../system/quote-output.ts';
import { withQuote } from '../cli-errors.ts';
import { knownMembers, optionalText } from '../wire.ts';

/** Without this variable, the CLI reports most start-up failures on standard error alone. */
export const STARTUP_FAILURE_ENVIRONMENT: IEnvironment = { CLAUDE_CODE_STARTUP_FAILURE_RESULTS: '1' };

const SIGN_IN = 'Run "claude auth login".';
const ASK_ADMINISTRATOR = 'Ask your administrator.';
const CHECK_WRAPPER = 'Check the script that starts it.';

/** Each `startup_failure_reason` that we explain. The text completes "claude would not start: ". */
const EXPLANATIONS = {
  org_pin_api_key_conflict: 'your organization requires its own sign-in, and an API key or token is set. Unset that.',
  provider_not_allowed: 'managed settings do not allow the API provider that it is set up for.',
  org_verify_failed: "it could not verify the sign-in's organization. Check the network, or sign in again.",
  org_pin_mismatch: `the sign-in belongs to an organization that managed settings do not allow. ${SIGN_IN}`,
  managed_settings_invalid: `its managed settings cannot be read, or leave it no model. ${ASK_ADMINISTRATOR}`,
  remote_settings_required_unavailable: "it could not load your organization's required settings. Check the network.",
  gateway_signin_required: `the gateway has ended its sign-in. ${SIGN_IN}`,
  gateway_access_denied: `the gateway refused this account. ${ASK_ADMINISTRATOR}`,
  proxy_invalid: 'a proxy setting is not a complete URL.',
  temp_dir_unusable: 'its temporary folder is unsafe, or cannot be made. Check TMPDIR.',
  cwd_unavailable: 'the workspace was deleted or moved, or cannot be read.',
  shell_tool_missing: 'it found no shell to run commands in.',
  session_held_by_background: 'the session is running in the background. Stop it there, or fork it.',
  worktree_resume_refused: "the session's worktree failed its safety checks.",
  worktree_unverified: "it could not verify the session's worktree. Try again.",
  cli_version_too_old: 'Anthropic no longer accepts this version. Update it.',
  bypass_root: 'it refuses the bypassPermissions mode as root. Choose another mode, or run as another user.',
  org_config_required_unavailable: "it could not load your organization's required policy. Check the network.",
  org_config_refused: "this sign-in was refused your organization's policy. Sign in again, or ask your administrator.",
  sandbox_required_unavailable: 'its settings require a sandbox, which cannot run here.',
  initialize_not_first: `something changed the first line of its input. ${CHECK_WRAPPER}`,
  config_file_invalid: 'one of its configuration files is not valid JSON. Repair that file.',
  managed_settings_not_delivered: `it was told to expect managed settings on its input. ${CHECK_WRAPPER}`,
  initialize_fields_not_delivered: `it was told to expect settings on its input. ${CHECK_WRAPPER}`,
  sideload_flags_disabled: `managed settings forbid flags that add plugins, agents or MCP servers. ${CHECK_WRAPPER}`,
  resume_target_not_found: 'it found no conversation to resume.',
  consumer_terms_review_in_terminal: 'the account has new terms to review. Run "claude" in a terminal.',
  consumer_terms_accept_on_web: 'the account has new terms to accept on claude.ai.',
  org_signin_ended: `your organization's sign-in has ended. ${SIGN_IN}`,
} as const;

type IExplainedReason = keyof typeof EXPLANATIONS;

/**
 * The start-up failure reasons that we have an explanation for. Any other reason is shown by its name, with the CLI's
 * own words.
 */
export const EXPLAINED_STARTUP_FAILURES: readonly string[] = Object.keys(EXPLANATIONS);

const CODES: Partial<Record<IExplainedReason, IErrorCode>> = {
  gateway_signin_required: 'JG_AGENT_HQ_PROVIDER_SIGNED_OUT',
  org_signin_ended: 'JG_AGENT_HQ_PROVIDER_SIGNED_OUT',
  session_held_by_background: 'JG_AGENT_HQ_ACTION_CONFLICT',
  bypass_root: 'JG_AGENT_HQ_SETTING_REJECTED',
};

const FailureSchema = z.object({
  type: z.literal('result'),
  is_error: z.literal(true),
  startup_failure_reason: optionalText,
  errors: knownMembers(z.string()),
});

export interface IStartupFailure {
  reason: string | undefined;
  error: HqError;
}

/** Reads a frame that came before the CLI answered any request. Gives undefined unless it reports an error. */
export function readStartupFailure(frame: unknown, env: IEnvironment): IStartupFailure | undefined {
  const { data } = FailureSchema.safeParse(frame);
  if (!data) return undefined;
  const said = data.errors.join('\n');
  // Claude Code 2.1.281 gives this failure no reason.
  const isSessionMissing = said.startsWith('No conversation found with session ID');
  const reason = data.startup_failure_reason ?? (isSessionMissing ? 'resume_target_not_found' : undefined);
  const known = EXPLAINED_STARTUP_FAILURES.find((each): each is IExplainedReason => each === reason);
  const explanation = known ? EXPLANATIONS[known] : `${quoteOutput(reason ?? 'it reported an error', env)}.`;
  const message = withQuote(`claude would not start: ${explanation}`, quoteOutput(said, env));
  const code = (known && CODES[known]) ?? 'JG_AGENT_HQ_PROVIDER_FAILED';
  return { reason, error: new HqError(code, message, { cause: said, nativeRejection: true }) };
}
