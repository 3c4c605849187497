// Sign-up and password reset, which both mail a code and then take it back with a new password.

import { createHmac, randomInt } from 'node:crypto';
import { HUB_LIMITS, HubError, type IHubCodeStatus, type IHubSignIn } from '../../contracts/index.ts';
import {
  changeAccess,
  findUserByEmail,
  type IAnswer,
  type ICall,
  type ICodeRow,
  type IDb,
  type IHub,
  type IMailer,
  type IVisitor,
  type IWrite,
  timestamp,
} from '../../core/index.ts';
import { checkChallenge } from './challenge.ts';
import { hashPassword } from './passwords.ts';
import { charge, type IRateCounter, RATE_LOCK } from './rate-counters.ts';
import { signIn } from './sign-in.ts';
import { createUser, setPassword } from './users.ts';

type IPurpose = ICodeRow['purpose'];

const TIMES = { expires_in_seconds: HUB_LIMITS.codeMs / 1000, resend_after_seconds: HUB_LIMITS.resendMs / 1000 };
const CHALLENGE_ACTIONS = { registration: 'gt_registration', reset: 'gt_password_reset' };

function invalidCode(): HubError {
  return new HubError('registration_invalid', 'The code is wrong, or no longer works. Ask for a new one.');
}

function undelivered(): HubError {
  return new HubError('registration_delivery', 'The mail may not have been sent. Ask again in a minute.');
}

function hmac({ pepper }: IHub, ...parts: string[]): string {
  return createHmac('sha256', pepper).update(parts.join('\n')).digest('hex');
}

/**
 * Returns the mailer for sign-up or reset codes. Undefined if the hub has no mailer or, for sign-up, if sign-up is
 * closed.
 */
function mailerFor({ mailer, isSignUpOpen }: IHub, purpose: IPurpose): IMailer | undefined {
  return purpose === 'reset' || isSignUpOpen ? mailer : undefined;
}

function requireMailer(hub: IHub, purpose: IPurpose): IMailer {
  const mailer = mailerFor(hub, purpose);
  if (mailer) return mailer;
  throw purpose === 'reset'
    ? new HubError('password_reset_unavailable', 'This hub sends no mail. Ask its operator for a reset link.')
    : new HubError('registration_unavailable', 'This hub has no sign-up. Ask its operator for an account.');
}

function statusOf(hub: IHub, visitor: IVisitor, purpose: IPurpose): IHubCodeStatus {
  if (!mailerFor(hub, purpose)) return { enabled: false, site_key: null, challenge_binding: null };
  const challenge_binding = hmac(hub, 'challenge', purpose, visitor.mark());
  return { enabled: true, site_key: hub.challenge?.siteKey ?? null, challenge_binding };
}

/**
 * Mails a code, and returns the ID to redeem it with. The response never reveals whether the address has an account.
 */
async function sendCode(
  { hub, visitor, input }: ICall<'sendRegistrationCode' | 'sendResetCode'>,
  purpose: IPurpose,
): Promise<string> {
  const { email, locale, idempotency_key, challenge_token } = input;
  const mailer = requireMailer(hub, purpose);
  const browser_hash = visitor.browserHash();
  const findRepeated = async (db: IDb): Promise<string | undefined> => {
    const earlier = await db
      .selectFrom('email_codes')
      .selectAll()
      .where((eb) => eb.and({ purpose, browser_hash, idempotency_key }))
      .where('expires_at', '>', timestamp())
      .executeTakeFirst();
    if (!earlier) return undefined;
    if (earlier.email !== email || earlier.locale !== locale)
      throw new HubError('idempotency_conflict', 'That idempotency_key was used for another address or language.');
    if (earlier.state !== 'sent') throw earlier.state === 'sending' ? undelivered() : invalidCode();
    return earlier.id;
  };
  const repeated = await findRepeated(hub.store.db);
  if (repeated) return repeated;

  const costs: IRateCounter[] = [
    ['codes for one mailbox in a minute', `${purpose} ${email}`],
    ['codes for one mailbox', email],
    ['codes from one address', visitor.address],
    ['mails', ''],
  ];
  if (hub.challenge) {
    const cdata = hmac(hub, 'challenge', purpose, browser_hash);
    const hostname = new URL(hub.url).hostname;
    await checkChallenge(hub.challenge, challenge_token, { hostname, action: CHALLENGE_ACTIONS[purpose], cdata });
    costs.push(['uses of one challenge', challenge_token ?? '']);
  }
  const id = crypto.randomUUID();
  const code = String(randomInt(1e8)).padStart(8, '0');
  const reserved = await hub.store.write(RATE_LOCK, async ({ db }: IWrite): Promise<string | ICodeRow> => {
    const raced = await findRepeated(db);
    if (raced) return raced;
    await charge(db, 'registration_limited', ...costs);
    await db
      .updateTable('email_codes')
      .set({ state: 'spent' })
      .where((eb) => eb.and({ purpose, email }))
      .execute();
    const password_version = (await findUserByEmail(db, email))?.password_version ?? null;
    const secrets = { browser_hash, idempotency_key, code_hash: hmac(hub, purpose, id, code), password_version };
    const times = { created_at: timestamp(), expires_at: timestamp(HUB_LIMITS.codeMs) };
    const row: ICodeRow = { id, purpose, email, locale, ...secrets, state: 'sending', attempts: 0, ...times };
    await db.insertInto('email_codes').values(row).execute();
    return row;
  });
  if (typeof reserved === 'string') return reserved;
  const isRegistered = purpose === 'registration' && reserved.password_version !== null;
  await mailer(email, isRegistered ? 'registered' : purpose, locale, code).catch((cause: unknown): never => {
    hub.log('A mail could not be sent', cause);
    throw undelivered();
  });
  await hub.store.db
    .updateTable('email_codes')
    .set({ state: 'sent' })
    .where((eb) => eb.and({ id, state: 'sending' }))
    .execute();
  return id;
}

/**
 * Checks a code, counting the attempt even if it fails. `finish` runs in the transaction that marks the code as used.
 */
async function redeemCode<Value>(
  { hub, visitor, input }: ICall<'verifyRegistration' | 'verifyReset'>,
  purpose: IPurpose,
  id: string,
  finish: (db: IDb, attempt: ICodeRow, passwordHash: string) => Promise<Value>,
): Promise<Value> {
  requireMailer(hub, purpose);
  const usable = { id, purpose, browser_hash: visitor.browserHash(), state: 'sent' } as const;
  const attempt = await hub.store.db
    .updateTable('email_codes')
    .set((eb) => ({ attempts: eb('attempts', '+', 1) }))
    .where((eb) => eb.and(usable))
    .where('attempts', '<', HUB_LIMITS.codeAttempts)
    .where('expires_at', '>', timestamp())
    .returningAll()
    .executeTakeFirst();
  if (attempt?.code_hash !== hmac(hub, purpose, id, input.code)) throw invalidCode();
  const passwordHash = await hashPassword(input.password);
  return changeAccess(hub, undefined, async ({ db }: IWrite): Promise<Value> => {
    const spent = db
      .updateTable('email_codes')
      .set({ state: 'spent' })
      .where((eb) => eb.and(usable));
    if (!(await spent.returning('id').executeTakeFirst())) throw invalidCode();
    return finish(db, attempt, passwordHash);
  });
}

export async function registrationStatus({ hub, visitor }: ICall<'registrationStatus'>): IAnswer<'registrationStatus'> {
  return statusOf(hub, visitor, 'registration');
}

export async function resetStatus({ hub, visitor }: ICall<'resetStatus'>): IAnswer<'resetStatus'> {
  return statusOf(hub, visitor, 'reset');
}

export async function sendRegistrationCode(call: ICall<'sendRegistrationCode'>): IAnswer<'sendRegistrationCode'> {
  return { registration_id: await sendCode(call, 'registration'), ...TIMES };
}

export async function sendResetCode(call: ICall<'sendResetCode'>): IAnswer<'sendResetCode'> {
  return { reset_id: await sendCode(call, 'reset'), ...TIMES };
}

export function verifyRegistration(call: ICall<'verifyRegistration'>): IAnswer<'verifyRegistration'> {
  const { input, visitor } = call;
  const finish = async (db: IDb, { email }: ICodeRow, password_hash: string): Promise<IHubSignIn> => {
    if (await findUserByEmail(db, email)) throw invalidCode();
    return signIn(db, visitor, await createUser(db, { email, display_name: input.display_name, password_hash }), input);
  };
  return redeemCode(call, 'registration', input.registration_id, finish);
}

export async function verifyReset(call: ICall<'verifyReset'>): IAnswer<'verifyReset'> {
  const { hub, input } = call;
  await redeemCode(call, 'reset', input.reset_id, async (db: IDb, attempt: ICodeRow, hash: string): Promise<void> => {
    const user = await findUserByEmail(db, input.email);
    if (user?.email !== attempt.email || user.password_version !== attempt.password_version) throw invalidCode();
    await setPassword(db, user, hash);
  });
  await hub.store
    .write(RATE_LOCK, ({ db }: IWrite) => charge(db, 'registration_limited', ['mails', '']))
    .then(() => hub.mailer?.(input.email, 'changed', input.locale))
    .catch((cause: unknown) => hub.log('The notice of a changed password could not be sent', cause));
  return { reset: true };
}
