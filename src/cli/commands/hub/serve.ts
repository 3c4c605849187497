import { inspect } from 'node:util';
import { type IChallenge, startHub } from '../../../hub/entries/serve.ts';
import { onAbort } from '../../../shared/base/async.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { type IInvocation, printNote, printResult, printWarning, untilStopped } from '../../framework/index.ts';
import type { IHubServeValues } from './flags.ts';
import { DEFAULT_HOST, DEFAULT_PORT, flagOrVariable, isExposed, parseHubUrl, readStoreLocation } from './settings.ts';

const STOP_MS = 5000;

/**
 * Writes a line of the hub's log. Of an error it writes only the stack, since a database error's other fields can quote
 * people's messages.
 */
function log(message: string, cause?: unknown): void {
  const detail = cause instanceof Error ? (cause.stack ?? cause.message) : inspect(cause);
  printNote(`${new Date().toISOString()} ${message}${cause === undefined ? '' : `: ${detail}`}`);
}

function readChallenge(siteKey: string | undefined): IChallenge | undefined {
  const { JG_AGENT_HQ_HUB_TURNSTILE_SECRET: secret, JG_AGENT_HQ_HUB_TURNSTILE_URL: verifyUrl } = process.env;
  if (siteKey && !secret) throw invalidRequest('--turnstile-site-key needs JG_AGENT_HQ_HUB_TURNSTILE_SECRET.');
  return siteKey && secret ? { siteKey, secret, verifyUrl } : undefined;
}

function readClientIpHeader(given: string | undefined): string | undefined {
  const name = given?.trim();
  if (name !== undefined && !/^[\w-]+$/.test(name)) throw invalidRequest('--client-ip-header must be like X-Real-IP.');
  return name;
}

export async function serve(invocation: IInvocation<IHubServeValues>): Promise<undefined> {
  const { values } = invocation;
  // An IPv6 address may be given in brackets, as in a URL.
  const host =
    values.host
      ?.trim()
      .toLowerCase()
      .replace(/^\[(.*)\]$/, '$1') ?? DEFAULT_HOST;
  const givenUrl = values.publicUrl;
  const location = readStoreLocation(invocation);
  const stopped = untilStopped();
  const hub = await startHub({
    location,
    host,
    port: values.port ?? DEFAULT_PORT,
    publicUrl: givenUrl && parseHubUrl(givenUrl, '--public-url'),
    clientIpHeader: readClientIpHeader(values.clientIpHeader),
    requestsPerMinute: values.rateLimit,
    smtpUrl: flagOrVariable(values.smtpUrl, 'JG_AGENT_HQ_HUB_SMTP_URL'),
    mailFrom: values.mailFrom,
    isSignUpOpen: !values.noSignUp,
    challenge: readChallenge(values.turnstileSiteKey),
    log,
  });
  const { url, port, database, setupLink } = hub;
  if (isExposed(url) || (!givenUrl && ['0.0.0.0', '::'].includes(host)))
    printWarning(
      'Passwords and messages will cross the network unencrypted. Put TLS in front of the hub, and give --public-url.',
    );
  const lines = [
    `The hub is at ${url}/app/`,
    `Its data is in ${location.databaseUrl ? 'PostgreSQL' : location.directory}`,
  ];
  if (setupLink) lines.push(`Create the first account with this link, which works once:\n${setupLink}`);
  printResult(invocation, 'hub-ready', { url, port, database, setupLink }, () => lines.join('\n'));
  await new Promise<void>((resolve) => onAbort(stopped, resolve));
  // Closing waits for the database's connections, which never close if the database hangs.
  setTimeout(() => process.exit(1), STOP_MS).unref();
  await hub.close();
}
