import type { IHubErrorBody } from './errors.ts';
import type { IHubMention, IHubOffer, IHubProfile } from './inputs.ts';

// Times are ISO 8601 in UTC.

export type IHubRole = 'owner' | 'participant' | 'viewer';
export type IHubLocale = 'en' | 'zh-CN';

export interface IHubActor {
  user_id: string;
  display_name: string;
  device_id: string;
  can_create_projects: true;
}

export interface IHubDevice {
  id: string;
  kind: 'browser' | 'native';
  name: string;
  created_at: string;
}

export interface IHubProject {
  id: string;
  title: string;
  /** The caller's. */
  role: IHubRole;
  created_at: string;
}

export interface IHubMember {
  user_id: string;
  display_name: string;
  role: IHubRole;
  /** These two are for a session's creator. */
  session_visible?: boolean;
  visibility_revision?: number;
}

export interface IHubInvitation {
  id: string;
  role: IHubRole;
  created_at: string;
  expires_at: string;
}

export interface IHubAuditEntry {
  action: 'invited' | 'invitation_revoked' | 'joined' | 'role_changed' | 'removed' | 'ownership_transferred';
  actor_user_id: string;
  /** A member or an invitation. */
  subject_id: string;
  role: IHubRole | null;
  created_at: string;
}

export interface IHubSession {
  id: string;
  project_id: string;
  title: string;
  mode: 'solo' | 'multi';
  state: 'active' | 'archived';
  /** Whether a member for whom the creator has made no choice can read it. */
  visibility: 'project' | 'private';
  creator_user_id: string;
  current_sequence: number;
  content_revision: number;
  visibility_revision: number;
  created_at: string;
  updated_at: string;
  /** These two are the caller's. */
  role: IHubRole;
  can_write: boolean;
}

export const MESSAGE_TYPES = ['human_chat', 'agent_request', 'agent_response'] as const;

export type IHubEventType =
  | (typeof MESSAGE_TYPES)[number]
  | 'agent_progress'
  | 'tool_call'
  | 'tool_result'
  | 'session_created'
  | 'session_updated'
  | 'message_deleted';

/** The fields that our own clients read. Which are present depends on the event's type. */
export interface IHubPayload {
  content?: string | undefined;
  mentions?: IHubMention[] | undefined;
  execution_profile?: IHubProfile;
  content_revision?: number;
  is_local_turn?: true;
  phase?: 'stream' | 'activity' | 'commentary' | 'lifecycle' | undefined;
  status?: string;
  error?: { code: string } | undefined;
  stream_id?: string;
  stream_kind?: string;
  stream_revision?: number;
  title?: string | undefined;
  name?: string;
  mode?: IHubSession['mode'];
  state?: IHubSession['state'];
  target_event_id?: string;
}

export interface IHubProvenance {
  runtime_id: string;
  harness: string;
  provider: string;
  model: string;
  capture_fidelity: 'harness_transcript';
}

export type IHubErasureReason = 'author' | 'request' | 'summary_invalidated';

export interface IHubEvent {
  id: string;
  session_id: string;
  sequence: number;
  type: IHubEventType;
  actor_user_id: string;
  /** As it was then. */
  actor_display_name: string;
  visibility: 'session' | 'owner_only';
  /** What a message quotes, or the request that an agent's event belongs to. */
  reply_to_event_id: string | null;
  payload: IHubPayload;
  runtime_provenance: IHubProvenance | null;
  created_at: string;
  /** The session's, when this was read. */
  content_revision: number;
  deleted?: { deleted_at: string; reason: IHubErasureReason };
}

export interface IHubPage {
  events: IHubEvent[];
  /** Where the page ends, counting events that the caller may not see. */
  cursor: number;
  has_more: boolean;
  current_sequence: number;
  content_revision: number;
}

export interface IHubMentionEntry extends Pick<IHubEvent, 'id' | 'session_id' | 'sequence' | 'created_at'> {
  actor_display_name: string;
  session_title: string;
  excerpt: string;
}

export interface IHubRuntime {
  id: string;
  project_id: string;
  device_id: string;
  device_name: string;
  purpose: 'execution';
  harness: string;
  provider: string;
  model: string;
  execution_profiles: IHubOffer[] | null;
  status: 'online' | 'offline';
  last_seen_at: string;
}

export type IHubClaim =
  | { status: 'paused' | 'completed' }
  | {
      status: 'claimed';
      attempt_count: number;
      lease_expires_at: string;
      content_revision: number;
      request: IHubEvent;
    };

export type IHubSocketMessage =
  | ({ type: 'replay'; session_id: string } & IHubPage)
  | { type: 'subscribed'; session_id: string; cursor: number; content_revision: number }
  | { type: 'event'; cursor: number; event: IHubEvent }
  | { type: 'cursor'; cursor: number }
  | { type: 'error'; error: IHubErrorBody };
