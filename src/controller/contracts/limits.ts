import { REQUEST_LIMITS } from '../../shared/base/request-bounds.ts';

const KIB = 1024;
const MIB = 1024 * KIB;

/**
 * Every bound that a caller can meet. Free of zod, so that one-shot clients and the store worker can load it.
 *
 * @example
 * if (prompt.length > LIMITS.textCharacters) throw new Error('The prompt is too long.');
 */
export const LIMITS = {
  inboxItems: 512,
  ...REQUEST_LIMITS,
  /** The size of a local client's environment variables. No operating system starts a program with more. */
  environmentBytes: 2 * MIB,
  /** One line from a provider, or one response on the socket. */
  frameBytes: 64 * MIB,
  /** The size of a turn's result. It leaves room in a response for the receipt around it. */
  resultBytes: 64 * MIB - 128 * KIB,
  textCharacters: 1_000_000,
  skillArgumentCharacters: 16_384,
  instructionCharacters: 65_536,
  files: 8,
  /** All the files of one input together. */
  fileBytes: 16 * MIB,
  textFileBytes: 256 * KIB,
  schemaBytes: 8 * KIB,
  schemaDepth: 16,
  schemaNodes: 1024,
  /** The number of a thread's variables, of its MCP servers, of its tools and of its metadata's keys. */
  setupEntries: 128,
  variableCharacters: 32 * KIB,
  metadataCharacters: KIB,
  /** All of a thread's metadata, as JSON. It is part of every listing. */
  metadataBytes: 8 * KIB,
  /** The number of rules in one list of `allow` or of `deny`. */
  rules: 256,
  ruleCharacters: 4096,
  catalogRows: 4096,
  catalogBytes: MIB,
  nameCharacters: 32,
  openThreads: 32,
  queuedInputsPerThread: 1024,
  pageSize: 128,
  defaultPageSize: 32,
  waitMs: 30_000,
  /** How often a quiet event stream over HTTP shows that it is alive. */
  heartbeatMs: 5000,
  /** Connections that carry an ordinary request. */
  connections: 512,
  /**
   * Connections that carry a subscription or a wait. They have their own limit, so that they cannot lock out a reply or
   * an interrupt.
   */
  watchers: 1024,
  itemTextCharacters: 65_536,
  itemFiles: 128,
  itemImages: 64,
  imageBytes: 4 * MIB,
  /** A page of items ends early once it has this many bytes. */
  itemPageBytes: 4 * MIB,
  /** A whole response of `sessions` or `session-evidence`. */
  evidenceBytes: 64 * KIB,
  evidenceTextBytes: 32 * KIB,
  evidenceItems: 8,
  titleCharacters: 4096,
  titleBytes: KIB,
  previewCharacters: 120,
  searchCharacters: 1024,
  activeSessions: 128,
  unstartedThreads: 32,
  liveItemsPerThread: 128,
  liveWindows: 32,
  liveBytes: 4 * MIB,
} as const;

/** The limits of the tools that a program gives a thread. */
export const PROGRAM_TOOL_LIMITS = {
  /** Claude Code cuts a longer description. */
  descriptionCharacters: 2 * KIB,
  argumentBytes: MIB,
  /** Claude Code puts a result of about 50,000 characters in a file, and shows the model only its start. */
  resultBytes: 32 * KIB,
  /** How long a call waits for a program that is away, unless the tool has `waitMs`. */
  waitMs: 30_000,
  /** How long a call may run, unless the tool has `timeoutMs`. */
  timeoutMs: 600_000,
  /** The most that `waitMs` and `timeoutMs` may be. */
  longestMs: 6 * 3_600_000,
  /** The unfinished calls of one thread. */
  callsPerThread: 64,
  /** The threads whose tools one client runs at a time. */
  threads: 4096,
} as const;

/** The limits of tasks and their messages. */
export const COLLABORATION_LIMITS = {
  /** A whole command or response, as JSON. */
  commandBytes: 56 * KIB,
  responseBytes: 64 * KIB,
  /**
   * The size, as JSON, of a policy, a member's permissions, a grant's terms, or the `request` of a published message.
   */
  termsBytes: 8 * KIB,
  requestBytes: 16 * KIB,
  labelCharacters: 128,
  summaryBytes: KIB,
  bodyBytes: 8 * KIB,
  argumentBytes: 8 * KIB,
  references: 16,
  scopes: 16,
  searchCharacters: 256,
  reportBytes: MIB,
  reportPageBytes: 32 * KIB,
  /**
   * How much of a report is quoted in the reply to the requester, and in the next turn of the task request that
   * delegated the work.
   */
  excerptBytes: 2 * KIB,
  fanoutBatch: 32,
  waitChildren: 32,
  members: 256,
  unfinishedRequests: 1024,
  toolCalls: 32,
  toolCallMs: 30_000,
} as const;

/** The bounds of a plan's files. */
export const PLAN_LIMITS = {
  documentBytes: MIB,
  /** The number of lines in a document. The parser's time and memory grow with it. */
  documentLines: 50_000,
  frontMatterCharacters: 32 * KIB,
  /** The nesting of lists and quotes in Markdown, and of values in front matter. */
  depth: 48,
  milestones: 1024,
  coordinationBytes: 8 * MIB,
  /** The number of decisions in `coordination.json`. */
  records: 8192,
  /** The length of a check's command, or of a reference. */
  noteCharacters: 4096,
  checks: 32,
  checkouts: 16,
  checkoutPaths: 1024,
  /** How many problems, and how many threads, a status lists. */
  listed: 64,
} as const;

export const JOB_LIMITS = {
  /** The jobs that run at once, of all batches. It leaves half of the open threads to other work. */
  running: 16,
  checks: 32,
  retries: 20,
  defaultRetries: 2,
  /** The agents of a comparison, or of a fallback. */
  agents: 16,
  /** The turns of one run of a job, and how many of them may be cut off. */
  turns: 64,
  cutOffTurns: 5,
  timeLimitMs: 30 * 86_400_000,
  backlogCharacters: 3_000_000,
  entries: 20_000,
  needs: 64,
  schedules: 256,
  reportedJobs: 500,
} as const;
