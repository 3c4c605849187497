import { HUB_LIMITS } from './limits.ts';

/**
 * Who may call a route. `public`: anyone. `visitor`: a page of the hub, signed in or not. `account`: a cookie or a
 * device token. `browser` and `device`: that one alone.
 */
export type IHubAccess = 'public' | 'visitor' | 'account' | 'browser' | 'device';

export interface IHubRoute<Line extends string = string, Access extends IHubAccess = IHubAccess> {
  /** Such as `GET /v1/me`. */
  line: Line;
  access: Access;
  summary: string;
  status: number;
  bodyBytes: number;
}

function route<Line extends string, Access extends IHubAccess>(
  line: Line,
  access: Access,
  summary: string,
  more: Partial<Pick<IHubRoute, 'status' | 'bodyBytes'>> = {},
): IHubRoute<Line, Access> {
  return { line, access, summary, status: 200, bodyBytes: HUB_LIMITS.bodyBytes, ...more };
}

const CREATED = { status: 201 };
const ACCEPTED = { status: 202 };
const EMPTY = { status: 204 };
const TINY = { bodyBytes: 1024 };
const EVENT = { ...CREATED, bodyBytes: HUB_LIMITS.eventBodyBytes };

/** Every HTTP route, declared once. Handlers, the client and the reference page follow from it. */
// biome-ignore format: a table
export const HUB_ROUTES = {
  live: route('GET /health/live', 'public', 'Answers while the process runs'),
  ready: route('GET /health/ready', 'public', 'Answers while the database does'),

  registrationStatus: route('GET /v1/registration', 'public', 'Whether people can sign up. Sets the browser marker'),
  sendRegistrationCode: route('POST /v1/registration/send', 'visitor', 'Mails a sign-up code', ACCEPTED),
  verifyRegistration: route('POST /v1/registration/verify', 'visitor', 'Creates the account, and signs in', CREATED),
  resetStatus: route('GET /v1/password-reset', 'public', 'Whether passwords can be reset by mail. Sets the browser marker'),
  sendResetCode: route('POST /v1/password-reset/send', 'visitor', 'Mails a reset code', ACCEPTED),
  verifyReset: route('POST /v1/password-reset/verify', 'visitor', 'Sets the password, and revokes every device'),
  previewLink: route('POST /v1/account-links/preview', 'visitor', "Says what an operator's link is for"),
  redeemLink: route('POST /v1/account-links/redeem', 'visitor', 'Sets a password by that link, and signs in', CREATED),
  loginStatus: route('GET /v1/email-login', 'public', 'Sets the browser marker'),
  login: route('POST /v1/email-login', 'visitor', 'Signs in', CREATED),
  logout: route('POST /v1/logout', 'browser', 'Signs this browser out', EMPTY),
  me: route('GET /v1/me', 'account', 'Who the caller is'),
  renameAccount: route('PATCH /v1/me', 'browser', 'Changes the display name'),
  previewDeletion: route('GET /v1/account/deletion-preview', 'browser', 'What deleting the account would touch'),
  deleteAccount: route('DELETE /v1/account', 'browser', 'Deletes the account and its solo sessions', EMPTY),

  listDevices: route('GET /v1/devices', 'account', "The account's browsers and connectors"),
  renameDevice: route('PATCH /v1/devices/:device_id', 'account', 'Renames one. A token reaches only its own'),
  revokeDevice: route('DELETE /v1/devices/:device_id', 'account', 'Revokes one. A token reaches only its own', EMPTY),
  rotateDevice: route('POST /v1/devices/:device_id/rotate', 'device', "Replaces the caller's token"),
  createGrant: route('POST /v1/device-authorizations', 'browser', 'Makes a pairing code', CREATED),
  revokeGrant: route('DELETE /v1/device-authorizations/:authorization_id', 'browser', 'Withdraws an unused one', EMPTY),
  claimGrant: route('POST /v1/device-authorizations/claim', 'public', 'Trades a pairing code for a device token', CREATED),

  listProjects: route('GET /v1/projects', 'account', "The caller's projects"),
  createProject: route('POST /v1/projects', 'account', 'Creates one, owned by the caller', CREATED),
  readProject: route('GET /v1/projects/:project_id', 'account', 'Reads one'),
  renameProject: route('PATCH /v1/projects/:project_id', 'account', 'Owner: renames it'),
  deleteProject: route('DELETE /v1/projects/:project_id', 'browser', 'Owner: deletes it and its sessions', EMPTY),
  transferProject: route('POST /v1/projects/:project_id/transfer-ownership', 'browser', 'Owner: swaps roles with a participant'),
  listMembers: route('GET /v1/projects/:project_id/members', 'account', 'Its members'),
  setRole: route('PATCH /v1/projects/:project_id/members/:user_id', 'account', "Owner: changes a member's role"),
  removeMember: route('DELETE /v1/projects/:project_id/members/:user_id', 'account', 'Leaves or, for the owner, removes another', EMPTY),
  readAudit: route('GET /v1/projects/:project_id/audit', 'account', 'Owner: the latest changes of membership'),
  listMentions: route('GET /v1/projects/:project_id/mentions', 'account', 'Where the caller is mentioned, newest first'),
  listInvitations: route('GET /v1/projects/:project_id/invitations', 'account', 'Owner: those that can still be used'),
  invite: route('POST /v1/projects/:project_id/invitations', 'account', 'Owner: makes an invitation', CREATED),
  revokeInvitation: route('DELETE /v1/projects/:project_id/invitations/:invitation_id', 'account', 'Owner: withdraws one', EMPTY),
  previewInvitation: route('POST /v1/invitations/preview', 'browser', 'Says what an invitation is for', TINY),
  acceptInvitation: route('POST /v1/invitations/accept', 'account', 'Joins its project', TINY),

  listSessions: route('GET /v1/projects/:project_id/sessions', 'account', 'The sessions that the caller can read'),
  createSession: route('POST /v1/projects/:project_id/sessions', 'account', 'Creates one', CREATED),
  readSession: route('GET /v1/sessions/:session_id', 'account', 'Reads one'),
  changeSession: route('PATCH /v1/sessions/:session_id', 'account', 'Renames, archives or changes the mode'),
  deleteSession: route('DELETE /v1/sessions/:session_id', 'browser', 'Deletes it', EMPTY),
  discardEmpty: route('POST /v1/sessions/:session_id/discard-empty', 'account', 'Creator: deletes an unused solo session'),
  listReaders: route('GET /v1/sessions/:session_id/members', 'account', 'Its readers. Its creator gets every member'),
  setVisibility: route('PUT /v1/sessions/:session_id/members/:user_id/visibility', 'account', 'Creator: shows it to a member, or hides it', { bodyBytes: 2048 }),

  replay: route('GET /v1/sessions/:session_id/events', 'account', 'A page of the log'),
  readEvent: route('GET /v1/sessions/:session_id/events/:event_id', 'account', 'One event'),
  readContext: route('GET /v1/sessions/:session_id/context', 'account', 'The latest messages that an agent may be given'),
  append: route('POST /v1/sessions/:session_id/events', 'account', 'Appends a chat message or an agent request', EVENT),
  deleteMessage: route('POST /v1/sessions/:session_id/events/:event_id/delete', 'browser', 'Author: erases a message', TINY),
  commitLocalTurn: route('POST /v1/sessions/:session_id/local-turns', 'device', 'Appends a finished turn, all or nothing', EVENT),
  createTicket: route('POST /v1/realtime-ticket', 'account', 'Makes a ticket for one socket', CREATED),

  listRuntimes: route('GET /v1/runtimes', 'account', "The caller's own agents"),
  registerRuntime: route('POST /v1/runtimes', 'device', 'Registers an agent, or updates its models', { ...CREATED, bodyBytes: 256 * 1024 }),
  heartbeat: route('POST /v1/runtimes/:runtime_id/heartbeat', 'device', 'Keeps it online'),
  listWork: route('GET /v1/runtimes/:runtime_id/agent-requests', 'device', 'Its unfinished requests. It can wait for a change'),
  claim: route('POST /v1/sessions/:session_id/agent-requests/:event_id/claim', 'device', 'Takes the lease of a request'),
  progress: route('POST /v1/sessions/:session_id/agent-requests/:event_id/progress', 'device', 'Appends progress, and renews the lease', EVENT),
  complete: route('POST /v1/sessions/:session_id/agent-requests/:event_id/complete', 'device', 'Appends the one response', EVENT),
  readExecution: route('GET /v1/sessions/:session_id/agent-requests/:event_id/execution', 'device', 'Whether a claim still holds'),
  pause: route('POST /v1/sessions/:session_id/agent-requests/:event_id/pause', 'account', 'Author: stops a request for good'),
} as const;

export type IHubRouteName = keyof typeof HUB_ROUTES;

type INamesIn<Path extends string> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer More}`
    ? Name | INamesIn<More>
    : Rest
  : never;

export type IHubParams<Name extends IHubRouteName> = Record<INamesIn<(typeof HUB_ROUTES)[Name]['line']>, string>;

export function splitRoute({ line }: IHubRoute): { method: string; path: string } {
  const [method = '', path = ''] = line.split(' ');
  return { method, path };
}
