import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { useQuery } from '../../../shared/ui/query.ts';
import { Loaded } from '../../../shared/ui/states.tsx';
import type { IHubCodeStatus, IHubSignIn } from '../../contracts/index.ts';
import { CHALLENGE_FIELD, Challenge } from '../parts/challenge.tsx';
import { Field, Form, type IEntered } from '../parts/form.tsx';
import { browserName } from '../parts/names.ts';
import { Entrance } from '../parts/preferences.tsx';
import { api } from '../state/api.ts';
import { withIdempotencyKey } from '../state/idempotency.ts';
import { locale, t } from '../state/language.ts';

type IMode = 'sign-in' | 'sign-up' | 'reset' | 'reset-done';
type IOnSignIn = (signIn: IHubSignIn) => void;

function credentialsOf(entered: IEntered): { password: string; device_name: string; remember_device: boolean } {
  return { password: entered('password'), device_name: browserName(), remember_device: entered('remember') !== '' };
}

function Tick({ name, label, isRequired }: { name: string; label: string; isRequired?: boolean }): VNode {
  return (
    <label class="tick">
      <input type="checkbox" name={name} required={isRequired} /> {label}
    </label>
  );
}

function Remember(): VNode {
  return <Tick name="remember" label={t('Stay signed in for 30 days')} />;
}

function Email(props: { defaultValue?: string | undefined; readOnly?: boolean }): VNode {
  return <Field label={t('Email')} name="email" type="email" autocomplete="username" {...props} />;
}

function Name({ defaultValue }: { defaultValue?: string | undefined }): VNode {
  return <Field label={t('Your name')} name="name" autocomplete="name" maxLength={80} defaultValue={defaultValue} />;
}

function NewPassword({
  name = 'password',
  label = t('Password, of 8 characters or more'),
}: {
  name?: string;
  label?: string;
}): VNode {
  return <Field label={label} name={name} type="password" autocomplete="new-password" minLength={8} />;
}

/** The two steps of signing up or resetting a password: mail a code, and then enter it with a new password. */
function ByCode({
  isSignUp,
  status,
  onSignIn,
  onReset,
}: {
  isSignUp: boolean;
  status: IHubCodeStatus;
  onSignIn: IOnSignIn;
  onReset(): void;
}): VNode {
  const [sent, setSent] = useState<{ id: string; email: string }>();
  const [tries, setTries] = useState(0);
  const send = async (entered: IEntered): Promise<void> => {
    const fields = { email: entered('email'), challenge_token: entered(CHALLENGE_FIELD) || null, locale: locale() };
    const id = await withIdempotencyKey(isSignUp ? 'sign-up' : 'reset', fields, async (body) =>
      isSignUp
        ? (await api('sendRegistrationCode', body)).registration_id
        : (await api('sendResetCode', body)).reset_id,
    ).finally(() => setTries(tries + 1));
    setSent({ id, email: fields.email });
  };
  if (!sent)
    return (
      <Form key="send" action={t('Mail me a code')} submit={send}>
        <Email />
        {status.site_key && (
          <Challenge key={tries} status={status} action={isSignUp ? 'gt_registration' : 'gt_password_reset'} />
        )}
      </Form>
    );
  const verify = async (entered: IEntered): Promise<void> => {
    const code = entered('code');
    const password = entered('password');
    if (isSignUp)
      return onSignIn(
        await api('verifyRegistration', {
          registration_id: sent.id,
          code,
          display_name: entered('name'),
          ...credentialsOf(entered),
          privacy_acknowledged: true,
        }),
      );
    await api('verifyReset', {
      reset_id: sent.id,
      email: sent.email,
      code,
      password,
      password_confirmation: entered('again'),
      locale: locale(),
    });
    onReset();
  };
  return (
    <Form key="verify" action={t(isSignUp ? 'Create account' : 'Set password')} submit={verify}>
      <p>
        {t('A mail is on its way to {}.', sent.email)}{' '}
        <button type="button" class="quiet" onClick={() => setSent(undefined)}>
          {t('Send another')}
        </button>
      </p>
      <Field label={t('Code, of 8 digits')} name="code" autocomplete="one-time-code" />
      {isSignUp && <Name />}
      <NewPassword />
      {isSignUp ? (
        <>
          <Tick name="privacy" isRequired label={t("I know that this hub's operator can read what I write here")} />
          <Remember />
        </>
      ) : (
        <NewPassword name="again" label={t('Password again')} />
      )}
    </Form>
  );
}

export function SignIn({ isInvited, onSignIn }: { isInvited: boolean; onSignIn: IOnSignIn }): VNode {
  const [mode, setMode] = useState<IMode>('sign-in');
  // `loginStatus` goes first, and sets the cookie that tells this browser from others. In parallel, each call would set
  // that cookie to a different value.
  const ways = useQuery('ways', () =>
    api('loginStatus', {}).then(() => Promise.all([api('registrationStatus', {}), api('resetStatus', {})])),
  );
  const link = (to: IMode, text: string): VNode => (
    <button type="button" class="quiet" onClick={() => setMode(to)}>
      {text}
    </button>
  );
  return (
    <Entrance
      title={t(
        mode === 'sign-up' ? 'Create an account' : mode === 'reset' ? 'Reset your password' : 'Sign in to Agent HQ',
      )}
    >
      <Loaded query={ways} what={t('Loading')}>
        {([signUp, reset]) =>
          mode === 'sign-up' || mode === 'reset' ? (
            <>
              <ByCode
                isSignUp={mode === 'sign-up'}
                status={mode === 'reset' ? reset : signUp}
                onSignIn={onSignIn}
                onReset={() => setMode('reset-done')}
              />
              {link('sign-in', t('Back to sign-in'))}
            </>
          ) : (
            <>
              {isInvited && <p>{t('You have been invited to a project. Sign in to see it.')}</p>}
              {mode === 'reset-done' && (
                <p role="status">{t('Your password is changed, and every device is signed out.')}</p>
              )}
              <Form
                action={t('Sign in')}
                submit={(entered) =>
                  api('login', { email: entered('email'), ...credentialsOf(entered) }).then(onSignIn)
                }
              >
                <Email />
                <Field
                  label={t('Password')}
                  name="password"
                  type="password"
                  autocomplete="current-password"
                  minLength={8}
                />
                <Remember />
              </Form>
              <div class="buttons spread">
                {signUp.enabled && link('sign-up', t('Create an account'))}
                {reset.enabled && link('reset', t('Forgot your password?'))}
              </div>
              {!signUp.enabled && (
                <small>
                  {t(
                    reset.enabled
                      ? 'For an account, ask whoever runs this hub.'
                      : 'For an account or a new password, ask whoever runs this hub.',
                  )}
                </small>
              )}
            </>
          )
        }
      </Loaded>
    </Entrance>
  );
}

/** The screen that an operator's account link opens. */
export function AccountLink({ link_token, onSignIn }: { link_token: string; onSignIn: IOnSignIn }): VNode {
  const link = useQuery(link_token, () => api('loginStatus', {}).then(() => api('previewLink', { link_token })));
  const redeem = (entered: IEntered): Promise<void> =>
    api('redeemLink', {
      link_token,
      email: entered('email'),
      display_name: entered('name'),
      ...credentialsOf(entered),
    }).then(onSignIn);
  return (
    <Entrance title={t(link.value?.email === null ? 'Create the first account' : 'Choose your password')}>
      <Loaded query={link} what={t('Loading')}>
        {({ email, display_name }) => (
          <Form action={t('Continue')} submit={redeem}>
            <Email defaultValue={email ?? undefined} readOnly={email !== null} />
            <Name defaultValue={display_name ?? undefined} />
            <NewPassword />
            <Remember />
          </Form>
        )}
      </Loaded>
      {link.error && <a href="#/">{t('Back to sign-in')}</a>}
    </Entrance>
  );
}
