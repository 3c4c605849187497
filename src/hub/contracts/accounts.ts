// The contract of the accounts feature: signing up and in, passwords, and the devices that act for an account.

import { z } from 'zod';
import { bytesAtMost, CountSchema, DisplayNameSchema, IdSchema, TimeSchema, TokenSchema } from './fields.ts';
import { ProjectNameSchema } from './projects.ts';
import { type IHubRoutes, NO_CONTENT, NO_FIELDS } from './route.ts';

export const LocaleSchema = z.enum(['en', 'zh-CN']);
export type IHubLocale = z.infer<typeof LocaleSchema>;

export const EmailSchema = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .regex(z.regexes.html5Email, 'Expected an email address');

const PasswordSchema = bytesAtMost(512).refine(
  (text: string) => [...text].length >= 8 && [...text].length <= 128,
  'Expected 8 to 128 characters',
);

const EmailCodeSchema = z
  .string()
  .trim()
  .regex(/^\d{8}$/, 'Expected 8 digits');

const SendCodeSchema = z.strictObject({
  email: EmailSchema,
  challenge_token: z.string().max(4096).nullish(),
  idempotency_key: z.uuid(),
  locale: LocaleSchema,
});

/** The input fields of every route that signs a browser in. */
const SIGN_IN_FIELDS = {
  password: PasswordSchema,
  device_name: DisplayNameSchema,
  remember_device: z.boolean().default(false),
};

/** The result fields of both routes that mail a code. */
const CODE_TIMES = { expires_in_seconds: CountSchema, resend_after_seconds: CountSchema };

/** An authenticated caller: a user on one device. */
export const ActorSchema = z
  .strictObject({
    user_id: IdSchema,
    display_name: z.string(),
    device_id: IdSchema,
    can_create_projects: z.literal(true),
  })
  .meta({ id: 'Actor' });
export type IHubActor = z.infer<typeof ActorSchema>;

/** A signed-in browser, or a paired program (`native`) such as a connector. */
export const DeviceSchema = z
  .strictObject({
    id: IdSchema,
    kind: z.enum(['browser', 'native']),
    name: z.string(),
    created_at: TimeSchema,
  })
  .meta({ id: 'Device' });
export type IHubDevice = z.infer<typeof DeviceSchema>;

export const SignInSchema = z.strictObject({ actor: ActorSchema, expires_at: TimeSchema }).meta({ id: 'SignIn' });
export type IHubSignIn = z.infer<typeof SignInSchema>;

/** Whether the hub mails codes for sign-up, or for password resets. */
export const CodeStatusSchema = z
  .strictObject({
    enabled: z.boolean(),
    site_key: z.string().nullable().describe('The Turnstile site key, if the hub uses a challenge'),
    challenge_binding: z
      .string()
      .nullable()
      .describe('Binds a challenge to this browser. Give it to Turnstile as cData'),
  })
  .meta({ id: 'CodeStatus' });
export type IHubCodeStatus = z.infer<typeof CodeStatusSchema>;

export const ACCOUNT_ROUTES = {
  registrationStatus: {
    method: 'GET',
    path: '/v1/registration',
    access: 'public',
    summary: 'Tells whether sign-up is open. If so, sets the marker cookie',
    input: NO_FIELDS,
    result: CodeStatusSchema,
  },
  sendRegistrationCode: {
    method: 'POST',
    path: '/v1/registration/send',
    access: 'visitor',
    summary: 'Mails a sign-up code',
    input: SendCodeSchema,
    result: z.strictObject({ registration_id: z.uuid(), ...CODE_TIMES }),
    status: 202,
  },
  verifyRegistration: {
    method: 'POST',
    path: '/v1/registration/verify',
    access: 'visitor',
    summary: 'Creates an account with a mailed code, and signs in',
    input: z.strictObject({
      registration_id: z.uuid(),
      code: EmailCodeSchema,
      display_name: DisplayNameSchema,
      ...SIGN_IN_FIELDS,
      privacy_acknowledged: z.literal(true),
    }),
    result: SignInSchema,
    status: 201,
  },
  resetStatus: {
    method: 'GET',
    path: '/v1/password-reset',
    access: 'public',
    summary: 'Tells whether passwords can be reset by mail. If so, sets the marker cookie',
    input: NO_FIELDS,
    result: CodeStatusSchema,
  },
  sendResetCode: {
    method: 'POST',
    path: '/v1/password-reset/send',
    access: 'visitor',
    summary: 'Mails a password reset code',
    input: SendCodeSchema,
    result: z.strictObject({ reset_id: z.uuid(), ...CODE_TIMES }),
    status: 202,
  },
  verifyReset: {
    method: 'POST',
    path: '/v1/password-reset/verify',
    access: 'visitor',
    summary: 'Sets a password with a mailed code, and revokes every device',
    input: z
      .strictObject({
        reset_id: z.uuid(),
        email: EmailSchema,
        code: EmailCodeSchema,
        password: PasswordSchema,
        password_confirmation: PasswordSchema,
        locale: LocaleSchema,
      })
      .refine((fields) => fields.password === fields.password_confirmation, 'The two passwords differ'),
    result: z.strictObject({ reset: z.literal(true) }),
  },
  previewLink: {
    method: 'POST',
    path: '/v1/account-links/preview',
    access: 'visitor',
    summary: "Tells which account an operator's link is for",
    input: z.strictObject({ link_token: TokenSchema }),
    result: z.strictObject({
      email: z.string().nullable().describe('Null when the link creates the first account'),
      display_name: z.string().nullable(),
    }),
  },
  redeemLink: {
    method: 'POST',
    path: '/v1/account-links/redeem',
    access: 'visitor',
    summary: "Sets a password with an operator's link, and signs in",
    input: z.strictObject({
      link_token: TokenSchema,
      email: EmailSchema.optional(),
      display_name: DisplayNameSchema.optional(),
      ...SIGN_IN_FIELDS,
    }),
    result: SignInSchema,
    status: 201,
  },
  loginStatus: {
    method: 'GET',
    path: '/v1/email-login',
    access: 'public',
    summary: 'Sets the marker cookie, which signing in needs',
    input: NO_FIELDS,
    result: z.strictObject({ enabled: z.literal(true) }),
  },
  login: {
    method: 'POST',
    path: '/v1/email-login',
    access: 'visitor',
    summary: 'Signs in with an email address and a password',
    input: z.strictObject({ email: EmailSchema, ...SIGN_IN_FIELDS }),
    result: SignInSchema,
    status: 201,
  },
  logout: {
    method: 'POST',
    path: '/v1/logout',
    access: 'browser',
    summary: 'Signs this browser out',
    input: NO_FIELDS,
    result: NO_CONTENT,
  },

  me: {
    method: 'GET',
    path: '/v1/me',
    access: 'account',
    summary: 'Identifies the caller',
    input: NO_FIELDS,
    result: ActorSchema,
  },
  renameAccount: {
    method: 'PATCH',
    path: '/v1/me',
    access: 'browser',
    summary: "Changes the caller's display name",
    input: z.strictObject({ display_name: DisplayNameSchema }),
    result: ActorSchema,
  },
  previewDeletion: {
    method: 'GET',
    path: '/v1/account/deletion-preview',
    access: 'browser',
    summary: 'Counts what deleting the account would affect',
    input: NO_FIELDS,
    result: z.strictObject({
      owned_projects: z.array(ProjectNameSchema),
      solo_session_count: CountSchema,
      shared_event_count: CountSchema,
      device_count: CountSchema,
    }),
  },
  deleteAccount: {
    method: 'DELETE',
    path: '/v1/account',
    access: 'browser',
    summary: 'Deletes the account and its solo sessions',
    input: z.strictObject({ confirmation: z.literal('DELETE') }),
    result: NO_CONTENT,
  },

  listDevices: {
    method: 'GET',
    path: '/v1/devices',
    access: 'account',
    summary: "Lists the account's browsers and paired devices",
    input: NO_FIELDS,
    result: z.strictObject({ devices: z.array(DeviceSchema) }),
  },
  renameDevice: {
    method: 'PATCH',
    path: '/v1/devices/:device_id',
    access: 'account',
    summary: 'Renames a device. A device token can rename only its own',
    input: z.strictObject({ name: DisplayNameSchema }),
    result: z.strictObject({ device: DeviceSchema }),
  },
  revokeDevice: {
    method: 'DELETE',
    path: '/v1/devices/:device_id',
    access: 'account',
    summary: 'Revokes a device. A device token can revoke only its own',
    input: NO_FIELDS,
    result: NO_CONTENT,
  },
  rotateDevice: {
    method: 'POST',
    path: '/v1/devices/:device_id/rotate',
    access: 'device',
    summary: "Replaces the caller's device token",
    input: NO_FIELDS,
    result: z.strictObject({ token: TokenSchema }),
  },
  createGrant: {
    method: 'POST',
    path: '/v1/device-authorizations',
    access: 'browser',
    summary: 'Creates a pairing code',
    input: NO_FIELDS,
    result: z.strictObject({ authorization_id: IdSchema, authorization_token: TokenSchema, expires_at: TimeSchema }),
    status: 201,
  },
  revokeGrant: {
    method: 'DELETE',
    path: '/v1/device-authorizations/:authorization_id',
    access: 'browser',
    summary: 'Withdraws an unused pairing code',
    input: NO_FIELDS,
    result: NO_CONTENT,
  },
  claimGrant: {
    method: 'POST',
    path: '/v1/device-authorizations/claim',
    access: 'public',
    summary: 'Exchanges a pairing code for a device token',
    input: z.strictObject({ authorization_token: TokenSchema, device_name: DisplayNameSchema }),
    result: z.strictObject({ actor: ActorSchema, token: TokenSchema }),
    status: 201,
  },
} as const satisfies IHubRoutes;
