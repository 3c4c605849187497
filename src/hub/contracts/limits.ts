// The hub's limits, lifetimes and socket constants. This file imports no zod, so the page can use it.

const KIB = 1024;
const MIB = 1024 * KIB;
const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export const HUB_LIMITS = {
  /** The largest body of a route that sets no `bodyBytes` of its own. */
  bodyBytes: 8 * KIB,
  eventBodyBytes: 2 * MIB,
  contentBytes: 256 * KIB,
  progressBytes: 24 * KIB,
  streamRevisions: 1200,
  mentions: 32,
  toolEvents: 64,
  nameCharacters: 80,
  titleCharacters: 200,
  profiles: 512,

  /** A page ends after the event that takes it past this size. */
  pageBytes: MIB,
  pageEvents: 500,
  contextBytes: 512 * KIB,
  mentionPage: 50,
  excerptCharacters: 180,
  affectedIds: 256,

  projectsPerOwner: 100,
  membersPerProject: 500,
  sessionsPerProject: 1000,
  invitationsPerProject: 500,
  devicesPerAccount: 100,
  runtimesPerDevice: 256,
  unfinishedRequestsPerRuntime: 100,
  sessionBytes: 512 * MIB,
  socketsPerAccount: 64,
  /** A socket with this much unsent data is closed, and its client must replay. */
  socketBacklogBytes: 8 * MIB,
  claimAttempts: 3,
  requestsPerMinute: 6000,

  leaseMs: 5 * MINUTE,
  presenceMs: 30_000,
  waitMs: 10_000,
  ticketMs: 30_000,
  grantMs: 10 * MINUTE,
  codeMs: 10 * MINUTE,
  resendMs: MINUTE,
  codeAttempts: 5,
  linkMs: DAY,
  signInMs: DAY,
  rememberedMs: 30 * DAY,
} as const;

export const INVITATION_LIFETIMES = { '1h': HOUR, '24h': DAY, '7d': 7 * DAY } as const;

/**
 * The codes with which the hub closes a WebSocket. After `refused`, a new ticket would be refused too. After `retry`, a
 * client should reconnect and replay.
 */
export const SOCKET_CLOSE_CODES = { refused: 1008, retry: 1013 } as const;
export const SOCKET_PROTOCOL = 'gatherthread-v1';
export const TICKET_PROTOCOL_PREFIX = 'gatherthread-ticket.';
