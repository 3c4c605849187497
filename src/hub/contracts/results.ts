import type { IHubRouteName } from './routes.ts';
import type {
  IHubActor,
  IHubAuditEntry,
  IHubClaim,
  IHubDevice,
  IHubEvent,
  IHubInvitation,
  IHubMember,
  IHubMentionEntry,
  IHubPage,
  IHubProject,
  IHubRole,
  IHubRuntime,
  IHubSession,
} from './values.ts';

export interface IHubCodeStatus {
  enabled: boolean;
  site_key: string | null;
  challenge_binding: string | null;
}

export interface IHubSignIn {
  actor: IHubActor;
  expires_at: string;
}

export interface IHubAppended {
  event: IHubEvent;
  replayed: boolean;
}

interface ICodeTimes {
  expires_in_seconds: number;
  resend_after_seconds: number;
}

interface IResults {
  live: { status: 'ok' };
  ready: { status: 'ok' };
  registrationStatus: IHubCodeStatus;
  sendRegistrationCode: ICodeTimes & { registration_id: string };
  verifyRegistration: IHubSignIn;
  resetStatus: IHubCodeStatus;
  sendResetCode: ICodeTimes & { reset_id: string };
  verifyReset: { reset: true };
  /** No email: it makes the first account. */
  previewLink: { email: string | null; display_name: string | null };
  redeemLink: IHubSignIn;
  loginStatus: { enabled: true };
  login: IHubSignIn;
  me: IHubActor;
  renameAccount: IHubActor;
  previewDeletion: {
    owned_projects: Pick<IHubProject, 'id' | 'title'>[];
    solo_session_count: number;
    shared_event_count: number;
    device_count: number;
  };
  listDevices: { devices: IHubDevice[] };
  renameDevice: { device: IHubDevice };
  rotateDevice: { token: string };
  createGrant: { authorization_id: string; authorization_token: string; expires_at: string };
  claimGrant: { actor: IHubActor; token: string };

  listProjects: { projects: IHubProject[] };
  createProject: { project: IHubProject };
  readProject: { project: IHubProject };
  renameProject: { project: IHubProject };
  transferProject: { project: IHubProject };
  listMembers: { members: IHubMember[] };
  setRole: { user_id: string; role: IHubRole };
  readAudit: { entries: IHubAuditEntry[] };
  listMentions: { mentions: IHubMentionEntry[]; next_before_id: string | null };
  listInvitations: { invitations: IHubInvitation[] };
  invite: { invitation: IHubInvitation; invite_token: string };
  previewInvitation: Omit<IHubInvitation, 'id'> & {
    project: Pick<IHubProject, 'id' | 'title'>;
    inviter_display_name: string;
    already_member: boolean;
  };
  acceptInvitation: { project: IHubProject };

  listSessions: { sessions: IHubSession[] };
  createSession: { session: IHubSession };
  readSession: { session: IHubSession };
  changeSession: { session: IHubSession };
  discardEmpty: { session_id: string; discarded: boolean };
  listReaders: { members: IHubMember[] };
  setVisibility: { user_id: string; visible: boolean; revision: number; replayed: boolean };

  replay: IHubPage;
  readEvent: { event: IHubEvent };
  readContext: { messages: IHubEvent[]; truncated: boolean; current_sequence: number; content_revision: number };
  append: IHubAppended;
  deleteMessage: {
    event: IHubEvent;
    target_event_id: string;
    content_revision: number;
    affected_event_ids: string[];
    affected_truncated: boolean;
  };
  commitLocalTurn: {
    request_event: IHubEvent;
    tool_events: IHubEvent[];
    response_event: IHubEvent;
    /** Others wrote after `base_sequence`, so the agent answered without knowing all that stands before its turn. */
    reconciliation_required: boolean;
    replayed: boolean;
  };
  createTicket: { ticket: string; expires_at: string };

  listRuntimes: { runtimes: IHubRuntime[] };
  registerRuntime: { runtime: IHubRuntime };
  heartbeat: { runtime: IHubRuntime };
  listWork: { requests: { event_id: string; session_id: string }[]; digest: string };
  claim: IHubClaim;
  progress: IHubAppended & { lease_expires_at: string | null };
  complete: IHubAppended;
  readExecution: { active: boolean };
  pause: { status: 'paused'; event: IHubEvent };
}

/** What a route puts under `data`. Those that answer 204 have nothing. */
export type IHubResult<Name extends IHubRouteName> = Name extends keyof IResults ? IResults[Name] : undefined;
