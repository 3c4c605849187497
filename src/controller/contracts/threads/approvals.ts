import { z } from 'zod';
import { SequenceSchema, TextSchema, TimestampSchema } from '../primitives.ts';
import { JsonSchemaSchema } from './settings.ts';

export const DecisionSchema = z.enum(['accept', 'acceptForSession', 'decline', 'cancel']);
export type IDecision = z.infer<typeof DecisionSchema>;

export const ApprovalKindSchema = z.enum(['command', 'file', 'tool', 'question', 'permission', 'elicitation', 'plan']);
export type IApprovalKind = z.infer<typeof ApprovalKindSchema>;

export const ApprovalStateSchema = z.enum(['pending', 'answered', 'expired']);
export type IApprovalState = z.infer<typeof ApprovalStateSchema>;

export const QuestionSchema = z.object({
  id: z.string(),
  header: z.string(),
  question: z.string(),
  options: z.array(z.object({ label: z.string(), description: z.string() })),
  allowsMultiple: z.boolean(),
  allowsFreeText: z.boolean(),
  isSecret: z.boolean(),
});
export type IQuestion = z.infer<typeof QuestionSchema>;

function isPlainLink(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : null;
  return url !== null && /^https?:$/.test(url.protocol) && url.username === '' && url.password === '';
}

/** An HTTP or HTTPS link with no credentials in it. We never open one. */
export const LinkSchema = z.string().refine(isPlainLink);

/** What an MCP server asks of the person: to fill in a form, or to visit a page. */
export const ElicitationSchema = z.discriminatedUnion('mode', [
  z.object({ mode: z.literal('form'), serverName: z.string(), message: z.string(), schema: JsonSchemaSchema }),
  z.object({ mode: z.literal('url'), serverName: z.string(), message: z.string(), url: LinkSchema }),
]);
export type IElicitation = z.infer<typeof ElicitationSchema>;

/** One of the replies that an agent itself offers. */
export const ApprovalOptionSchema = z.object({
  id: z.string(),
  label: z.string(),
  /** The agent remembers an `always` choice, perhaps in its own settings and for good. Only the label says how widely. */
  kind: z.enum(['allow-once', 'allow-always', 'reject-once', 'reject-always', 'unknown']),
  /** The plain decision that chooses this option, if one does. */
  decision: DecisionSchema.nullable(),
});
export type IApprovalOption = z.infer<typeof ApprovalOptionSchema>;

/**
 * What an approval would do to one file if it were accepted, compared with the file as it now is on disk. A path is
 * relative if it is in the workspace.
 */
export const FileChangeSchema = z.object({
  action: z.enum(['create', 'change', 'move', 'delete']),
  path: z.string(),
  /** Where a move leads. */
  toPath: z.string().optional(),
  /** The hunks of a unified diff. */
  diff: z.string(),
  added: z.int(),
  removed: z.int(),
  /** What the diff cannot show, such as that the path leads through a link. */
  notes: z.array(z.string()),
});
export type IFileChange = z.infer<typeof FileChangeSchema>;

/** What the agent asks, in its own words: show it as text, and never derive a decision from it. */
export const ApprovalPresentationSchema = z.object({
  title: z.string(),
  detail: z.string(),
  command: z.string().nullable(),
  /** Where the command would run, if the CLI says. */
  cwd: z.string().optional(),
  files: z.array(z.string()),
  tool: z.string().nullable(),
  /** All of a tool's input, or the rights that a command asks for, as JSON. */
  input: z.string().optional(),
  /** The agent's reason, or what it asks for besides. */
  remark: z.string().optional(),
  decisions: z.array(DecisionSchema),
  /** The agent's own list of replies, if it has one. A person may choose any of them by its ID. */
  options: z.array(ApprovalOptionSchema).optional(),
  questions: z.array(QuestionSchema),
  elicitation: ElicitationSchema.optional(),
  /** The CLI wants a person's own decision, so no rule allows the approval. */
  needsPerson: z.literal(true).optional(),
  /** What a reply with `isAlways` would add to the thread's rules. Absent when no rule can stand for the approval. */
  alwaysRules: z.array(z.string()).optional(),
});
export type IApprovalPresentation = z.infer<typeof ApprovalPresentationSchema>;

/** What a person is shown of a pending approval: the agent's own presentation, plus the file changes and a digest. */
export const ShownPresentationSchema = ApprovalPresentationSchema.extend({
  /** Absent unless the agent has said how it would change its `files`. */
  changes: z.array(FileChangeSchema).optional(),
  /**
   * Identifies the approval as it is shown here. A reply with this as its `expectedDigest` is refused if the approval
   * has changed.
   */
  digest: z.string(),
});
export type IShownPresentation = z.infer<typeof ShownPresentationSchema>;

export const ApprovalSchema = z.object({
  id: z.string(),
  threadId: z.string(),
  /**
   * The ID of the input in whose turn the agent asked for the approval. Null when it asked outside any input's turn.
   */
  actionId: z.string().nullable(),
  turnId: z.string().nullable(),
  kind: ApprovalKindSchema,
  isBlocking: z.boolean(),
  state: ApprovalStateSchema,
  replyActionId: z.string().nullable(),
  /** The rule that answered the approval, if one did. */
  rule: z.string().nullable(),
  /** The `digest` that the approval's presentation had when a reply was accepted. Absent if a rule answered. */
  answeredDigest: z.string().optional(),
  /** The journal sequence of the approval's latest change. */
  sequence: SequenceSchema,
  createdAt: TimestampSchema,
  updatedAt: TimestampSchema,
  /** What the agent asks, to show to a person. It is held in memory while the approval is pending, and never stored. */
  presentation: ShownPresentationSchema.nullable(),
});
export type IApproval = z.infer<typeof ApprovalSchema>;

export const ApprovalResponseSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('decision'), decision: DecisionSchema }),
  z.strictObject({ kind: z.literal('option'), optionId: z.string() }),
  z.strictObject({ kind: z.literal('answers'), answers: z.record(z.string(), z.array(TextSchema).min(1)) }),
  z.strictObject({
    kind: z.literal('permission'),
    decision: z.enum(['accept', 'decline']),
    scope: z.enum(['turn', 'session']),
  }),
  z.strictObject({
    kind: z.literal('elicitation'),
    action: z.enum(['accept', 'decline', 'cancel']),
    /** The filled-in values of an accepted form, and null otherwise. */
    content: z.record(z.string(), z.unknown()).nullable(),
  }),
]);
export type IApprovalResponse = z.infer<typeof ApprovalResponseSchema>;
