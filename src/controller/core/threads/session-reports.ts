import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { HqError } from '../../../shared/base/errors.ts';
import { cutText } from '../../../shared/base/text.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { NativeIdSchema } from '../../contracts/primitives.ts';
import {
  ApprovalKindSchema,
  ApprovalPresentationSchema,
  type IApprovalKind,
  type IApprovalPresentation,
  type IApprovalResponse,
} from '../../contracts/threads/approvals.ts';
import { LiveItemSchema } from '../../contracts/threads/items.ts';
import { TokenUsageSchema, TurnStateSchema } from '../../contracts/threads/receipts.ts';
import { SessionSettingsSchema } from '../../contracts/threads/settings.ts';
import type { IProviderSessionEvents } from '../../providers/port.ts';
import { describeCall, type IToolCall } from '../../providers/port-denials.ts';
import { ProposedEditSchema } from '../../providers/proposed-edits.ts';
import { providerError } from '../../providers/registry.ts';
import type { EventBus } from '../events/event-bus.ts';
import type { IEffectOf } from './ledger/effects.ts';
import type { IEvidence, IRuling } from './ledger/evidence-types.ts';
import { totalCost } from './prices.ts';
import { UNMATCHED_RULE } from './rules/unmatched.ts';
import { isDenial, type SessionDenials } from './session-denials.ts';
import { ModelSpendingSchema, type SessionSpending } from './session-spending.ts';
import { ShownRequest } from './showing/shown-request.ts';
import { type IExpectation, toTurnResult } from './turn-result.ts';

/** How many turns back an item can still be attributed to its input. Background commands finish late. */
const REMEMBERED_TURNS = 16;

const turnId = NativeIdSchema.nullable();
const TurnSchema = z.object({ turnId: NativeIdSchema, requestId: z.string().nullable() });
const OutcomeSchema = TurnSchema.extend({
  state: TurnStateSchema,
  text: z.string().nullable(),
  structuredOutput: z.unknown().optional(),
  usage: TokenUsageSchema.nullish().catch(null),
  spending: ModelSpendingSchema.optional().catch(undefined),
  error: z.instanceof(HqError).optional().catch(undefined),
});
const ItemSchema = LiveItemSchema.pick({
  replacesId: true,
  callId: true,
  outcome: true,
  files: true,
  subagentId: true,
  ofSubagentId: true,
})
  .partial()
  .extend({
    id: NativeIdSchema,
    turnId,
    kind: LiveItemSchema.shape.kind.catch('unsupported'),
    text: z.string(),
    isStreaming: z.boolean().optional(),
    unsavedAfter: z.object({ turnId: NativeIdSchema, nativeItemId: NativeIdSchema }).optional(),
  });
const DeltaSchema = z.object({ itemId: NativeIdSchema, turnId, text: z.string() });
const PromptSchema = z.object({
  id: z.string(),
  turnId,
  originTurnId: turnId.optional(),
  kind: ApprovalKindSchema,
  isBlocking: z.boolean(),
  presentation: ApprovalPresentationSchema,
  edits: z.array(ProposedEditSchema).optional(),
  detailPath: z.string().optional(),
});
const SteeringSchema = z.object({ requestId: z.string(), state: z.enum(['waiting', 'read']) });
const LossSchema = z.object({ error: z.unknown(), isStopped: z.boolean() });

export interface IReportSink {
  evidence(evidence: IEvidence | (() => Promise<IEvidence>)): void;
  rule(
    prompt: Pick<IOpenPrompt, 'kind' | 'presentation'>,
    approvalId: string,
    originTurnId: string | null,
  ): Promise<IRuling | undefined>;
  dying(): void;
  /** Runs `publish` once all of the session's earlier reports have been committed to the ledger. */
  live(publish: (bus: EventBus) => void): void;
  turnEnded(turnId: string): void;
  lost(error: HqError, isStopped: boolean): void;
  malformed(cause: unknown): void;
  log(message: string, cause: unknown): void;
}

interface IOpenPrompt {
  /**
   * The provider's ID of the request. Null for a call that a denial has stopped already, and for which the provider
   * awaits no reply.
   */
  promptId: string | null;
  /** The rule that answers the request, if one does. */
  rule?: string | null | undefined;
  /** What to tell the agent with that rule's refusal. */
  reason?: string | undefined;
  kind: IApprovalKind;
  turnId: string | null;
  presentation: IApprovalPresentation;
  shown: ShownRequest;
}

/**
 * Validates what a provider reports about one session, and turns it into facts for the ledger to record and live events
 * for subscribers.
 */
export class SessionReports {
  /** The pending requests, by approval ID. */
  readonly prompts: Map<string, IOpenPrompt> = new Map();
  readonly events: IProviderSessionEvents;
  /** The turn that is running, whoever started it. */
  runningTurnId: string | null = null;
  readonly #threadId: string;
  readonly #provider: string;
  readonly #workspaceRoot: string;
  readonly #sink: IReportSink;
  readonly #denials: SessionDenials;
  readonly #spending: SessionSpending;
  #expectation: { actionId: string; expected: IExpectation } | undefined;
  readonly #inputOfTurn = new Map<string, string>();
  readonly #streams = new Map<string, { turnId: string | null; length: number }>();

  constructor(
    { threadId, provider, request }: IEffectOf<'open'>,
    denials: SessionDenials,
    spending: SessionSpending,
    sink: IReportSink,
  ) {
    this.#spending = spending;
    this.#denials = denials;
    this.#workspaceRoot = request.workspaceRoot;
    this.#threadId = threadId;
    this.#provider = provider;
    this.#sink = sink;
    const checked =
      <Report>(schema: z.ZodType<Report>, handle: (report: Report) => void): ((report: unknown) => void) =>
      (report: unknown): void => {
        const parsed = schema.safeParse(report);
        if (parsed.success) handle.call(this, parsed.data);
        else sink.malformed(parsed.error);
      };
    this.events = {
      turnStarted: checked(TurnSchema, this.#turnStarted),
      turnCompleted: checked(OutcomeSchema, this.#turnCompleted),
      item: checked(ItemSchema, this.#item),
      delta: checked(DeltaSchema, this.#delta),
      itemDiscarded: checked(z.string(), this.#itemDiscarded),
      prompt: checked(PromptSchema, this.#prompt),
      steering: checked(SteeringSchema, ({ requestId: actionId, state }) =>
        sink.evidence({ kind: 'steering', actionId, state }),
      ),
      promptExpired: checked(z.string(), this.#promptExpired),
      backgroundWork: checked(z.boolean(), (isActive) => sink.evidence({ kind: 'background-work', isActive })),
      permissionModeChanged: checked(SessionSettingsSchema.shape.permissionMode.unwrap(), (permissionMode) =>
        sink.evidence({ kind: 'permission-mode-changed', permissionMode }),
      ),
      replaced: checked(NativeIdSchema, (nativeId) => sink.evidence({ kind: 'replaced', nativeId })),
      checkCall: (call: IToolCall) => this.#checkCall(call),
      checkSpending: (progress) =>
        spending.check(progress.turnId, this.#inputOfTurn.get(progress.turnId) ?? null, progress.spending),
      noteSpending: (progress) =>
        spending.note(progress.turnId, this.#inputOfTurn.get(progress.turnId) ?? null, progress.spending),
      denied: checked(z.object({ turnId, title: z.string() }), ({ turnId, title }) =>
        denials.note(turnId, { title, by: 'cli', rule: null }),
      ),
      dying: sink.dying,
      lost: checked(LossSchema, ({ error, isStopped }) => sink.lost(providerError(provider, error), isStopped)),
    };
  }

  expect(actionId: string, expected: IExpectation): void {
    this.#expectation = { actionId, expected };
  }

  attribute(turnId: string, actionId: string): void {
    this.#inputOfTurn.set(turnId, actionId);
    if (this.#inputOfTurn.size > REMEMBERED_TURNS)
      this.#inputOfTurn.delete(this.#inputOfTurn.keys().next().value ?? '');
  }

  /** Notes the reply to an approval, and gives the provider's ID of its prompt. */
  answered(approvalId: string, response: IApprovalResponse): string | null {
    const prompt = this.prompts.get(approvalId);
    if (!prompt) return '';
    const { promptId, turnId, kind, presentation, rule = null } = prompt;
    if (rule === UNMATCHED_RULE) this.#denials.note(turnId, { title: presentation.title, by: 'unmatched', rule: null });
    else if (promptId !== null && isDenial(kind, presentation, response))
      this.#denials.note(turnId, { title: presentation.title, by: rule === null ? 'person' : 'rule', rule });
    return promptId;
  }

  /** Checks a tool call against the denials. A denied call is recorded as a request that its rule has declined. */
  async #checkCall(call: IToolCall): Promise<string | null> {
    const denial = await this.#denials.check(call);
    if (!denial) return null;
    const { turnId, command, files, tools } = call;
    const approvalId = randomUUID();
    const title = describeCall(call);
    const kind = command !== null ? 'command' : files.length > 0 ? 'file' : 'tool';
    const presentation: IApprovalPresentation = {
      title,
      detail: '',
      command,
      files,
      tool: tools[0],
      decisions: ['decline'],
      questions: [],
    };
    this.#denials.note(turnId, { title, by: 'rule', rule: denial.rule });
    const shown = new ShownRequest({ kind, presentation }, this.#workspaceRoot);
    this.prompts.set(approvalId, { promptId: null, turnId, kind, presentation, shown });
    const ruling = this.#denials.ruling(approvalId, denial.rule);
    const request = { approvalId, turnId, originTurnId: turnId, approvalKind: kind, isBlocking: true, ruling } as const;
    this.#sink.evidence({ kind: 'approval-requested', ...request });
    return denial.reason;
  }

  #identify(id: string, turnId: string | null): { id: string; turnId: string | null; actionId: string | null } {
    return { id, turnId, actionId: this.#inputOfTurn.get(turnId ?? '') ?? null };
  }

  #turnStarted({ turnId, requestId }: z.infer<typeof TurnSchema>): void {
    if (requestId) this.attribute(turnId, requestId);
    this.runningTurnId = turnId;
    this.#sink.evidence({ kind: 'turn-started', actionId: requestId, turnId });
  }

  #turnCompleted(outcome: z.infer<typeof OutcomeSchema>): void {
    const { turnId, requestId, error } = outcome;
    if (error) this.#sink.log(`Turn ${turnId} failed`, error);
    if (this.runningTurnId === turnId) this.runningTurnId = null;
    for (const [id, stream] of this.#streams) if (stream.turnId === turnId) this.#streams.delete(id);
    for (const [id, prompt] of this.prompts) {
      // The deletion goes through the thread's serial queue, since a reply that is being recorded right now still needs
      // the request.
      if (prompt.turnId === turnId) this.#sink.live(() => this.prompts.delete(id));
    }
    this.#spending.dropNote();
    const expected = this.#expectation?.actionId === requestId ? this.#expectation.expected : undefined;
    this.#sink.evidence(async () => {
      const { usage, spending = usage ? [{ model: null, usage }] : [] } = outcome;
      const models = await this.#spending.price(spending);
      const { result, failure } = await toTurnResult(this.#provider, outcome, expected, this.#denials.of(turnId));
      const cost = totalCost(models);
      return {
        kind: 'turn-completed',
        actionId: requestId,
        turnId,
        result: cost ? { ...result, cost } : result,
        failure,
        models,
      };
    });
    this.#sink.turnEnded(turnId);
  }

  #item({ isStreaming, unsavedAfter: after, ...item }: z.infer<typeof ItemSchema>): void {
    if (after) {
      const { id, kind, outcome } = item;
      const text = cutText(item.text, LIMITS.textCharacters).toWellFormed();
      this.#sink.evidence({ kind: 'unsaved-item', item: { id, kind, text, outcome, after, createdAt: Date.now() } });
    }
    if (!isStreaming) this.#streams.delete(item.replacesId ?? item.id);
    else if (item.kind === 'agent-message')
      this.#streams.set(item.id, { turnId: item.turnId, length: item.text.length });
    const whole = {
      ...item,
      ...this.#identify(item.id, item.turnId),
      state: isStreaming ? 'streaming' : 'awaiting-flush',
    } as const;
    this.#sink.live((bus: EventBus) => bus.itemUpdated(this.#threadId, whole));
  }

  #delta({ itemId, turnId, text }: z.infer<typeof DeltaSchema>): void {
    const offset = this.#streams.get(itemId)?.length ?? 0;
    this.#streams.set(itemId, { turnId, length: offset + text.length });
    const identity = this.#identify(itemId, turnId);
    this.#sink.live((bus: EventBus) => bus.itemDelta(this.#threadId, identity, offset, text));
  }

  #itemDiscarded(itemId: string): void {
    const identity = this.#identify(itemId, this.#streams.get(itemId)?.turnId ?? null);
    this.#streams.delete(itemId);
    this.#sink.live((bus: EventBus) => bus.itemDiscarded(this.#threadId, identity));
  }

  #prompt({
    id: promptId,
    turnId,
    originTurnId = turnId,
    kind,
    isBlocking,
    presentation,
    edits,
    detailPath,
  }: z.infer<typeof PromptSchema>): void {
    const approvalId = randomUUID();
    if ((presentation.cwd ?? this.#workspaceRoot) !== this.#workspaceRoot)
      presentation.title += ` (in ${presentation.cwd})`;
    const shown = new ShownRequest({ kind, presentation, edits, detailPath }, this.#workspaceRoot);
    const open: IOpenPrompt = { promptId, turnId, kind, presentation, shown };
    this.prompts.set(approvalId, open);
    this.#sink.evidence(async () => {
      const ruling = await this.#sink.rule({ kind, presentation }, approvalId, originTurnId);
      open.rule = ruling?.command.rule;
      open.reason = ruling?.reason;
      return { kind: 'approval-requested', approvalId, turnId, originTurnId, approvalKind: kind, isBlocking, ruling };
    });
  }

  #promptExpired(promptId: string): void {
    for (const [approvalId, prompt] of this.prompts) {
      if (prompt.promptId !== promptId) continue;
      this.#sink.evidence({ kind: 'approval-expired', approvalId });
      this.#sink.live(() => this.prompts.delete(approvalId));
    }
  }
}
