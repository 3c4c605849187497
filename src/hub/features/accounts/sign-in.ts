// Signing a browser in with a password, and out again.

import { HUB_LIMITS, HubError, type IHubSignIn } from '../../contracts/index.ts';
import {
  changeAccess,
  devicesOf,
  findUserByEmail,
  type IAnswer,
  type ICall,
  type IDb,
  type IUserRow,
  type IVisitor,
  type IWrite,
  insertDevice,
  newSecret,
  presentActor,
  removeDevice,
  timestamp,
  updateDevice,
} from '../../core/index.ts';
import { isPassword } from './passwords.ts';
import { charge, type IRateCounter, RATE_LOCK, refund } from './rate-counters.ts';

/** Sets a new sign-in cookie. A browser that the user has signed in from before keeps its device. */
export async function signIn(
  db: IDb,
  visitor: IVisitor,
  { id: user_id, display_name }: IUserRow,
  { device_name, remember_device }: { device_name: string; remember_device: boolean },
): Promise<IHubSignIn> {
  const browser_hash = visitor.browserHash();
  const { secret, token_hash } = newSecret('b');
  const expires_at = timestamp(remember_device ? HUB_LIMITS.rememberedMs : HUB_LIMITS.signInMs);
  const browsers = (await devicesOf(db, user_id)).filter(({ kind }) => kind === 'browser');
  const known = browsers.find((device) => device.browser_hash === browser_hash);
  const id = known?.id ?? crypto.randomUUID();
  if (known) await updateDevice(db, id, { token_hash, expires_at });
  else {
    // The device limit must not lock a user out, so the browser whose cookie expires first is signed out instead.
    const latestFirst = browsers.toSorted((a, b) => Date.parse(b.expires_at ?? '') - Date.parse(a.expires_at ?? ''));
    const surplus = latestFirst[HUB_LIMITS.devicesPerAccount - 1];
    if (surplus) await removeDevice(db, surplus.id);
    await insertDevice(db, {
      id,
      user_id,
      kind: 'browser',
      name: device_name,
      token_hash,
      browser_hash,
      created_at: timestamp(),
      expires_at,
    });
  }
  visitor.signIn(secret, remember_device ? HUB_LIMITS.rememberedMs : undefined);
  return { actor: presentActor({ user_id, display_name, device_id: id }), expires_at };
}

export async function loginStatus({ visitor }: ICall<'loginStatus'>): IAnswer<'loginStatus'> {
  visitor.mark();
  return { enabled: true };
}

export async function login({ hub, visitor, input }: ICall<'login'>): IAnswer<'login'> {
  const invalid = new HubError('email_login_invalid', 'The email address or the password is wrong.');
  const checked = await findUserByEmail(hub.store.db, input.email);
  // The rate limit's key includes the password's version, so guesses at an earlier password do not count against a new
  // one.
  const account = `${input.email} ${checked?.password_version ?? 0}`;
  const attempts: IRateCounter[] = [
    ['failed sign-ins to one account from one address', `${account} ${visitor.address}`],
    ['failed sign-ins to one account', account],
    ['failed sign-ins from one address', visitor.address],
  ];
  await hub.store.write(RATE_LOCK, ({ db }: IWrite) => charge(db, 'rate_limited', ...attempts));
  if (!(await isPassword(input.password, checked?.password_hash))) throw invalid;
  return changeAccess(hub, undefined, async ({ db }: IWrite): Promise<IHubSignIn> => {
    const user = await findUserByEmail(db, input.email);
    if (!user || user.password_hash !== checked?.password_hash) throw invalid;
    await refund(db, ...attempts);
    return signIn(db, visitor, user, input);
  });
}

export async function logout({ hub, actor, visitor }: ICall<'logout'>): IAnswer<'logout'> {
  await changeAccess(hub, actor, ({ db }: IWrite) => removeDevice(db, actor.device_id));
  visitor.signOut();
}
