// The hub's error codes and its error class. This file imports no zod, so the page can use it.

/** Every code that a hub answers with, and its HTTP status. */
export const HUB_ERROR_STATUSES = {
  validation_error: 400,
  registration_browser: 400,
  registration_challenge: 400,
  registration_invalid: 400,
  unauthorized: 401,
  email_login_invalid: 401,
  forbidden: 403,
  browser_session_required: 403,
  device_credential_required: 403,
  csrf_origin_required: 403,
  origin_forbidden: 403,
  not_found: 404,
  conflict: 409,
  idempotency_conflict: 409,
  session_visibility_conflict: 409,
  account_owns_projects: 409,
  message_deleted: 409,
  context_changed: 409,
  connector_update_required: 409,
  runtime_unavailable: 409,
  runtime_busy: 409,
  agent_request_failed: 409,
  agent_request_completed: 409,
  agent_request_paused: 409,
  agent_claim_lost: 409,
  quota_exceeded: 409,
  invitation_unavailable: 410,
  link_unavailable: 410,
  device_authorization_unavailable: 410,
  account_flow_retired: 410,
  payload_too_large: 413,
  invalid_content_type: 415,
  rate_limited: 429,
  registration_limited: 429,
  internal_error: 500,
  unavailable: 503,
  password_busy: 503,
  password_reset_unavailable: 503,
  registration_unavailable: 503,
  registration_delivery: 503,
} as const;

/** The hub's codes, and two that a client raises when no answer came. After those, a write may have been accepted. */
export type IHubErrorCode = keyof typeof HUB_ERROR_STATUSES | 'request_timeout' | 'network_error';

export interface IHubErrorBody {
  code: IHubErrorCode;
  message: string;
  details?: unknown;
}

/** A refusal or failure with a stable code. Handlers throw it, and the client rebuilds it from the response. */
export class HubError extends Error {
  override readonly name: string = 'HubError';
  readonly code: IHubErrorCode;
  /** The HTTP status, or 0 when the hub did not answer. */
  readonly status: number;
  readonly details: unknown;

  constructor(code: IHubErrorCode, message: string, more: { details?: unknown; status?: number } = {}) {
    super(message);
    this.code = code;
    this.status = more.status ?? (HUB_ERROR_STATUSES as Partial<Record<IHubErrorCode, number>>)[code] ?? 0;
    this.details = more.details;
  }

  /** Whether the same request could succeed later. */
  get isRetryable(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }

  toJSON(): IHubErrorBody {
    return { code: this.code, message: this.message, details: this.details };
  }
}

export function isHubError(error: unknown, ...codes: IHubErrorCode[]): error is HubError {
  return error instanceof HubError && (codes.length === 0 || codes.includes(error.code));
}

/** The error for something that does not exist, and also for something that the caller may not see. */
export function notFound(what: string): HubError {
  return new HubError('not_found', `There is no such ${what}.`);
}

export function forbidden(message: string): HubError {
  return new HubError('forbidden', message);
}
