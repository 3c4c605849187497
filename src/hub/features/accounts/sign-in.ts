import { HubError } from '../../contracts/errors.ts';
import { HUB_LIMITS } from '../../contracts/limits.ts';
import type { IHubSignIn } from '../../contracts/results.ts';
import { newSecret, presentActor } from '../../core/authentication/credentials.ts';
import type { IAnswer, ICall, IVisitor } from '../../core/call.ts';
import type { IWrite } from '../../core/database/store.ts';
import { type IDb, type IUserRow, stamp } from '../../core/database/tables.ts';
import { changeAccess } from '../../core/permissions/change-access.ts';
import { isPassword } from './passwords.ts';
import { BUDGET_LOCK, type ISpending, refund, spend } from './rate-counters.ts';
import { findUser } from './users.ts';

/** Gives this browser its device, or a new cookie for the one that it has. */
export async function signIn(
  db: IDb,
  visitor: IVisitor,
  { id: user_id, display_name }: IUserRow,
  { device_name, remember_device }: { device_name: string; remember_device: boolean },
): Promise<IHubSignIn> {
  const browser_hash = visitor.browserHash();
  const { secret, token_hash } = newSecret('b');
  const expires_at = stamp(remember_device ? HUB_LIMITS.rememberedMs : HUB_LIMITS.signInMs);
  const browsers = await db
    .selectFrom('devices')
    .select(['id', 'browser_hash'])
    .where((eb) => eb.and({ user_id, kind: 'browser' }))
    .orderBy('expires_at', 'desc')
    .execute();
  // The limit must not lock a person out, so the browser whose cookie ends first makes room.
  const surplus = browsers[HUB_LIMITS.devicesPerAccount - 1];
  const known = browsers.find((device) => device.browser_hash === browser_hash);
  const id = known?.id ?? crypto.randomUUID();
  if (surplus && !known) await db.deleteFrom('devices').where('id', '=', surplus.id).execute();
  await db
    .insertInto('devices')
    .values({
      id,
      user_id,
      kind: 'browser',
      name: device_name,
      token_hash,
      browser_hash,
      created_at: stamp(),
      expires_at,
    })
    .onConflict((conflict) => conflict.column('id').doUpdateSet({ token_hash, expires_at }))
    .execute();
  visitor.signIn(secret, remember_device ? HUB_LIMITS.rememberedMs : undefined);
  return { actor: presentActor({ user_id, display_name, device_id: id }), expires_at };
}

export async function loginStatus({ visitor }: ICall<'loginStatus'>): IAnswer<'loginStatus'> {
  visitor.mark();
  return { enabled: true };
}

export async function login({ hub: { store }, visitor, input }: ICall<'login'>): IAnswer<'login'> {
  const invalid = new HubError('email_login_invalid', 'The email address or the password is wrong.');
  const checked = await findUser(store.db, input.email);
  // Guesses at an earlier password do not count against a new one.
  const account = `${input.email} ${checked?.password_version ?? 0}`;
  const attempts: ISpending[] = [
    ['failed sign-ins to one account from one address', `${account} ${visitor.address}`],
    ['failed sign-ins to one account', account],
    ['failed sign-ins from one address', visitor.address],
  ];
  await store.write(BUDGET_LOCK, ({ db }: IWrite) => spend(db, 'rate_limited', ...attempts));
  if (!(await isPassword(input.password, checked?.password_hash))) throw invalid;
  return changeAccess(store, undefined, async ({ db }: IWrite): Promise<IHubSignIn> => {
    const user = await findUser(db, input.email);
    if (!user || user.password_hash !== checked?.password_hash) throw invalid;
    await refund(db, ...attempts);
    return signIn(db, visitor, user, input);
  });
}

export async function logout({ hub, actor, visitor }: ICall<'logout'>): IAnswer<'logout'> {
  await changeAccess(hub.store, actor, ({ db }: IWrite) =>
    db.deleteFrom('devices').where('id', '=', actor.device_id).execute(),
  );
  visitor.signOut();
}
