import { z } from 'zod';
import { deferred, ignore } from '../../../shared/base/async.ts';
import type { HqError } from '../../../shared/base/errors.ts';
import type { ITurnState } from '../../contracts/threads/receipts.ts';
import { refused } from '../cli-errors.ts';
import type { IProviderLogin } from '../port.ts';
import type { IProviderAccount, IProviderUsage, IProviderUsageWindow } from '../port-reads.ts';
import { optional, optionalFlag, optionalNumber, optionalText, textOrNull } from '../wire.ts';
import { apiKeyFailure, requireSavedSignIn } from './api-key.ts';
import { CODEX } from './cli.ts';
import type { CodexConnection } from './connection.ts';

const AccountSchema = z.object({
  account: z
    .object({ type: textOrNull, email: textOrNull, planType: textOrNull, workspaceName: textOrNull })
    .nullable(),
  requiresOpenaiAuth: optionalFlag,
});

export async function readAccount(connection: CodexConnection): Promise<IProviderAccount> {
  await apiKeyFailure(connection);
  const { account, requiresOpenaiAuth = null } = AccountSchema.parse(await connection.request('account/read', {}));
  return {
    state: account ? 'authenticated' : 'unauthenticated',
    accountType: account?.type ?? null,
    email: account?.email ?? null,
    organization: account?.workspaceName ?? null,
    subscription: account?.planType ?? null,
    isAuthenticationRequired: requiresOpenaiAuth,
  };
}

const WarningSchema = z.object({ summary: z.string(), details: textOrNull });

/**
 * Adds advice to the error for a broken configuration. Codex's warning names the file and the line, which may be in
 * requirements.toml as well as in config.toml.
 */
function explainBrokenConfig(error: HqError): HqError {
  const { data } = WarningSchema.safeParse(error.cause);
  return data ? refused(CODEX, 'its configuration', data.details ?? data.summary) : error;
}

/**
 * Whether Codex can call its model. False only when it says that it needs an account and has none. It throws when a
 * more exact cause is known.
 */
export async function isSignedIn(connection: CodexConnection): Promise<boolean> {
  const account = await readAccount(connection).catch(ignore);
  if (connection.brokenConfig) throw explainBrokenConfig(connection.brokenConfig);
  if (!account?.isAuthenticationRequired) return true;
  const isAuthenticated = account.state === 'authenticated';
  const keyFailure = await apiKeyFailure(connection);
  // An unusable API key is no error on a signed-in daemon, which ignores the key as a terminal does.
  if (keyFailure && !(isAuthenticated && connection.isShared)) throw keyFailure;
  return isAuthenticated;
}

const WindowSchema = z
  .object({ usedPercent: z.number(), windowDurationMins: optionalNumber, resetsAt: optionalNumber })
  .nullish();
const BucketSchema = z.object({
  limitId: optionalText,
  limitName: textOrNull,
  primary: WindowSchema,
  secondary: WindowSchema,
  credits: optional(z.object({ hasCredits: z.boolean(), unlimited: z.boolean(), balance: textOrNull })),
  rateLimitReachedType: z.unknown().optional(),
  spendControlReached: optionalFlag,
});
const LimitsSchema = z.object({
  ordinaryUsageAllowed: optionalFlag,
  rateLimits: z.unknown().optional(),
  rateLimitsByLimitId: z.record(z.string(), BucketSchema).nullish(),
  rateLimitResetCredits: optional(z.object({ availableCount: z.int().min(0) })),
});

/** Parses the reply to `account/rateLimits/read`, or a rate-limit notification, which reports only one limit. */
export function readUsage(reply: unknown): IProviderUsage {
  const {
    ordinaryUsageAllowed = null,
    rateLimits,
    rateLimitsByLimitId,
    rateLimitResetCredits: resetCredits = null,
  } = LimitsSchema.parse(reply);
  const buckets = Object.entries(rateLimitsByLimitId ?? {});
  if (buckets.length === 0 && rateLimits) {
    const single = BucketSchema.parse(rateLimits);
    buckets.push([single.limitId ?? 'single', single]);
  }
  const windows = buckets.flatMap(([bucketId, bucket]) =>
    (['primary', 'secondary'] as const).flatMap((id): IProviderUsageWindow[] => {
      const window = bucket[id];
      if (!window) return [];
      const { usedPercent, windowDurationMins: windowMinutes = null, resetsAt } = window;
      return [
        {
          bucketId,
          id,
          label: bucket.limitName,
          nativeKind: id,
          group: null,
          scope: null,
          usedPercent,
          windowMinutes,
          resetsAt: resetsAt ? Math.round(resetsAt * 1000) : null,
        },
      ];
    }),
  );
  const credits = buckets.flatMap(([bucketId, { credits }]) =>
    credits
      ? [{ bucketId, hasCredits: credits.hasCredits, isUnlimited: credits.unlimited, balance: credits.balance }]
      : [],
  );
  const isExhausted =
    ordinaryUsageAllowed === false ||
    buckets.some(([, bucket]) => Boolean(bucket.rateLimitReachedType || bucket.spendControlReached));
  return { windows, isExhausted, ordinaryUsageAllowed, credits: credits.length > 0 ? credits : null, resetCredits };
}

/**
 * Parses a quota's reset time from a turn's error, which gives it only in words and in local time: "try again at 8:55
 * PM", with a date if it is not today.
 */
export function resetTimeIn(message: string = ''): number | undefined {
  const [, month, day, year, time] =
    message.match(/try again at (?:(\w{3}) (\d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)/i) ?? [];
  return Date.parse(`${month ? `${month} ${day}, ${year}` : new Date().toDateString()} ${time}`) || undefined;
}

export async function signOut(connection: CodexConnection): Promise<void> {
  requireSavedSignIn(connection);
  await connection.request('account/logout');
}

const StartSchema = z.object({ loginId: optionalText, authUrl: optionalText, authorizationUrl: optionalText });
const EndSchema = z.object({ loginId: optionalText, name: optionalText, success: z.boolean() });

/**
 * Begins a browser sign-in, to the account or, with `server`, to one MCP server. The completion of any other sign-in is
 * ignored.
 */
export async function startLogin(
  connection: CodexConnection,
  server?: { name: string; threadId: string },
): Promise<IProviderLogin> {
  if (!server) requireSavedSignIn(connection);
  const started = connection
    .request(server ? 'mcpServer/oauth/login' : 'account/login/start', server ?? { type: 'chatgpt' })
    .then((reply) => StartSchema.parse(reply));
  const ended = deferred<ITurnState>();
  let cancellation: Promise<boolean> = Promise.resolve(false);
  const settle = async (end: z.infer<typeof EndSchema>): Promise<void> => {
    if (end.loginId !== (await started).loginId || end.name !== server?.name) return;
    // A canceled sign-in is announced as a failure, sometimes before the cancellation is confirmed.
    ended.resolve(end.success ? 'completed' : (await cancellation) ? 'interrupted' : 'failed');
  };
  const stopListening = connection.onNotification({
    receive: ({ method, params }): void => {
      const { data } = EndSchema.safeParse(params);
      if (data && method === (server ? 'mcpServer/oauthLogin/completed' : 'account/login/completed'))
        settle(data).catch(ignore);
    },
    lost: ({ error }): void => ended.reject(error),
  });
  ended.promise.then(stopListening, stopListening);
  started.catch(stopListening);

  const { loginId, authUrl, authorizationUrl = authUrl ?? '' } = await started;
  const cancel = async (): Promise<void> => {
    const reply = connection.request('account/login/cancel', { loginId });
    cancellation = reply.then(
      (result) => (result as { status?: unknown } | null)?.status === 'canceled',
      () => false,
    );
    await reply;
    if (await cancellation) ended.resolve('interrupted');
  };
  return { authorizationUrl, completion: ended.promise, ...(!server && { cancel }) };
}
