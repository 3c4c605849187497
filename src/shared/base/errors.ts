/** The general kinds of error. Every code belongs to one. */
export const ERROR_KINDS = [
  'invalid-request',
  'access-denied',
  'not-found',
  'state-conflict',
  'unavailable',
  'image-unavailable',
  'internal',
] as const;

export type IErrorKind = (typeof ERROR_KINDS)[number];

/** Every code, with the kind that it belongs to. `docs/reference/errors.md` explains each one. */
export const ERROR_CODE_KINDS = {
  JG_AGENT_HQ_REQUEST_INVALID: 'invalid-request',
  JG_AGENT_HQ_CURSOR_INVALID: 'invalid-request',
  JG_AGENT_HQ_FILE_INVALID: 'invalid-request',
  JG_AGENT_HQ_PLAN_INVALID: 'invalid-request',
  JG_AGENT_HQ_CONFIG_INVALID: 'invalid-request',
  JG_AGENT_HQ_SNAPSHOT_INVALID: 'invalid-request',
  JG_AGENT_HQ_SETTING_REJECTED: 'invalid-request',
  JG_AGENT_HQ_ACCESS_DENIED: 'access-denied',
  JG_AGENT_HQ_STATE_ROOT_UNSAFE: 'access-denied',
  JG_AGENT_HQ_UNAUTHENTICATED: 'access-denied',
  JG_AGENT_HQ_COLLABORATION_FORBIDDEN: 'access-denied',
  JG_AGENT_HQ_NOT_FOUND: 'not-found',
  JG_AGENT_HQ_ACTION_CONFLICT: 'state-conflict',
  JG_AGENT_HQ_COLLABORATION_CONFLICT: 'state-conflict',
  JG_AGENT_HQ_PLAN_CLOSED: 'state-conflict',
  JG_AGENT_HQ_THREAD_CLOSED: 'state-conflict',
  JG_AGENT_HQ_THREAD_UNCERTAIN: 'state-conflict',
  JG_AGENT_HQ_RUNTIME_OWNED: 'state-conflict',
  JG_AGENT_HQ_LOCK_TIMEOUT: 'state-conflict',
  JG_AGENT_HQ_LOCK_ABANDONED: 'state-conflict',
  JG_AGENT_HQ_LOCK_OWNERSHIP_CHANGED: 'state-conflict',
  JG_AGENT_HQ_UNAVAILABLE: 'unavailable',
  JG_AGENT_HQ_RUNTIME_NOT_RUNNING: 'unavailable',
  JG_AGENT_HQ_TRANSPORT_FAILED: 'unavailable',
  JG_AGENT_HQ_BUSY: 'unavailable',
  JG_AGENT_HQ_CAPABILITY_UNAVAILABLE: 'unavailable',
  JG_AGENT_HQ_PROVIDER_MISSING: 'unavailable',
  JG_AGENT_HQ_PROVIDER_SIGNED_OUT: 'unavailable',
  JG_AGENT_HQ_ACCOUNT_UNAVAILABLE: 'unavailable',
  JG_AGENT_HQ_PROVIDER_FAILED: 'unavailable',
  JG_AGENT_HQ_GIT_FAILED: 'unavailable',
  JG_AGENT_HQ_COMMAND_FAILED: 'unavailable',
  JG_AGENT_HQ_MODEL_FAILED: 'unavailable',
  JG_AGENT_HQ_QUOTA_EXHAUSTED: 'unavailable',
  JG_AGENT_HQ_CONTEXT_FULL: 'unavailable',
  JG_AGENT_HQ_TURN_STOPPED: 'unavailable',
  JG_AGENT_HQ_OUTPUT_INVALID: 'unavailable',
  JG_AGENT_HQ_STORAGE_INVALID: 'unavailable',
  JG_AGENT_HQ_ACTION_KEY_UNAVAILABLE: 'unavailable',
  JG_AGENT_HQ_IMAGE_UNAVAILABLE: 'image-unavailable',
  JG_AGENT_HQ_STORE_FAILED: 'internal',
  JG_AGENT_HQ_SNAPSHOT_FAILED: 'internal',
  JG_AGENT_HQ_INTERNAL: 'internal',
} as const satisfies Record<string, IErrorKind>;

export type IErrorCode = keyof typeof ERROR_CODE_KINDS;

/** The general code of each kind. An error may carry a more specific code of the same kind. */
export const PUBLIC_ERROR_CODES: Readonly<Record<IErrorKind, IErrorCode>> = {
  'invalid-request': 'JG_AGENT_HQ_REQUEST_INVALID',
  'access-denied': 'JG_AGENT_HQ_ACCESS_DENIED',
  'not-found': 'JG_AGENT_HQ_NOT_FOUND',
  'state-conflict': 'JG_AGENT_HQ_ACTION_CONFLICT',
  unavailable: 'JG_AGENT_HQ_UNAVAILABLE',
  'image-unavailable': 'JG_AGENT_HQ_IMAGE_UNAVAILABLE',
  internal: 'JG_AGENT_HQ_INTERNAL',
};

/** A fixed sentence for each kind, for hosts that must not pass paths or names on to their own users. */
export const PUBLIC_ERROR_MESSAGES: Readonly<Record<IErrorKind, string>> = {
  'invalid-request': 'The request is not valid.',
  'access-denied': 'The request reaches outside what this controller allows.',
  'not-found': 'The requested record does not exist.',
  'state-conflict': 'The request conflicts with the current state.',
  unavailable: 'The controller or a provider is not available.',
  'image-unavailable': 'The image cannot be read.',
  internal: 'The controller failed unexpectedly. Its log, hq.log in the state root, has the cause.',
};

export interface IErrorIssue {
  /** The field, as a dotted path from the top of the request. */
  path: string;
  message: string;
}

/** What a client sees of an error. It never holds the cause. */
export interface IErrorBody {
  kind: IErrorKind;
  code: IErrorCode;
  message: string;
  issues?: IErrorIssue[] | undefined;
  /** A stable name for the exact cause, where a code has several, such as `stale-approval`. */
  reason?: string | undefined;
  /** With the reason `in-doubt`: the action that may have been carried out. */
  actionId?: string | undefined;
  /** When an exhausted quota resets, in Unix milliseconds, if the provider says. */
  resetsAt?: number | undefined;
}

export interface IHqErrorOptions {
  cause?: unknown;
  actionId?: string | undefined;
  reason?: string | undefined;
  resetsAt?: number | undefined;
  issues?: IErrorIssue[] | undefined;
  /** For providers: set only with proof that the agent did not take the request. Otherwise it counts as uncertain. */
  nativeRejection?: boolean;
}

/**
 * The one error that this package throws on purpose. Branch on `code` or `kind`, never on `message`.
 *
 * @example
 * if (error instanceof HqError && error.kind === 'state-conflict') refresh();
 */
export class HqError extends Error {
  override readonly name: string = 'HqError';
  readonly code: IErrorCode;
  readonly kind: IErrorKind;
  readonly issues: IErrorIssue[] | undefined;
  readonly reason: string | undefined;
  readonly resetsAt: number | undefined;
  readonly actionId: string | undefined;
  readonly nativeRejection: boolean;

  constructor(code: IErrorCode, message: string, options: IHqErrorOptions = {}) {
    super(message, 'cause' in options ? { cause: options.cause } : undefined);
    this.code = code;
    this.kind = ERROR_CODE_KINDS[code];
    this.issues = options.issues;
    this.reason = options.reason;
    this.resetsAt = options.resetsAt;
    this.actionId = options.actionId;
    this.nativeRejection = options.nativeRejection ?? false;
  }

  /** Rebuilds an error from its body. The kind is taken as sent, since a newer controller may know more codes. */
  static fromBody(body: IErrorBody, cause?: unknown): HqError {
    return Object.assign(new HqError(body.code, body.message, { ...body, cause }), { kind: body.kind });
  }

  toJSON(): IErrorBody {
    const { kind, code, message, issues, reason, resetsAt, actionId } = this;
    return {
      kind,
      code,
      message,
      ...(issues && { issues }),
      ...(reason && { reason }),
      ...(resetsAt && { resetsAt }),
      ...(actionId && { actionId }),
    };
  }
}

/** Keeps an `HqError` as it is, and hides anything else behind a safe message. */
export function toHqError(
  error: unknown,
  code: IErrorCode = 'JG_AGENT_HQ_INTERNAL',
  message: string = PUBLIC_ERROR_MESSAGES.internal,
): HqError {
  return error instanceof HqError ? error : new HqError(code, message, { cause: error });
}

export function hasErrorCode(error: unknown, ...codes: IErrorCode[]): error is HqError {
  return error instanceof HqError && codes.includes(error.code);
}

export function invalidRequest(message: string): HqError {
  return new HqError('JG_AGENT_HQ_REQUEST_INVALID', message);
}

export function conflict(message: string): HqError {
  return new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message);
}

/** For `.catch()`: turns "not found" into null, and throws any other error on. */
export function nullIfNotFound(error: unknown): null {
  if (hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND')) return null;
  throw error;
}
