import { randomUUID } from 'node:crypto';
import { RequestError, type RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { AwakeTimer, deferred, type IDeferred, ignore, onAbort, settlesWithin } from '../../../shared/base/async.ts';
import type { IApprovalPresentation, IApprovalResponse } from '../../contracts/threads/approvals.ts';
import { promptGone } from '../cli-errors.ts';
import type { IProviderInput, IProviderSessionEvents } from '../port.ts';
import type { IProviderTurnOutcome } from '../port-turns.ts';
import { toBase64 } from '../wire.ts';
import { type AcpConnection, CANCELLED } from './connection.ts';
import type { IDialect } from './dialects.ts';
import { asksForSignIn } from './errors.ts';
import {
  type IPermissionRequest,
  type IPromptAnswer,
  type IToolCall,
  type IUpdate,
  PromptAnswerSchema,
} from './frames.ts';
import { fencedValue, toPrompt } from './input.ts';
import { promptError, STOP_REASONS, stopError, usageOf } from './outcome.ts';
import { answerWith, presentPermission } from './permissions.ts';
import { type ISavedNotice, identifyPrompt, type SavedNotices, toSavedNotice } from './saved-notices.ts';
import { mergeCall, runsCommand } from './tool-calls.ts';
import type { Transcript } from './transcript.ts';
import { type IEntry, isConversation, TurnItems } from './turn-items.ts';

/** A cancel that comes before the agent has set the turn up is lost, so it is repeated. */
const CANCEL_EVERY_MS = 250;
const LATE_INPUT_MS = 2000;

export interface ITurnPlace {
  connection: AcpConnection;
  sessionId: string;
  cwd: string;
  dialect: IDialect;
  events: IProviderSessionEvents;
  transcript: Transcript | undefined;
  savedNotices: SavedNotices;
  /** Whether a tool is one of the controller's own, which checks each call itself. */
  isOwnTool(name: string): boolean;
  currentModel(): string | null;
}

/** One prompt, from its sending to its answer. The protocol has no turn IDs, so the turn has its action's ID. */
export class AcpTurn {
  readonly id: string;
  isCompleted = false;
  wasSignedOut = false;
  readonly #place: ITurnPlace;
  readonly #items: TurnItems;
  readonly #asked = new Map<
    string,
    { presentation: IApprovalPresentation; answer: IDeferred<RequestPermissionResponse> }
  >();
  /** The turn's notices, by ID. */
  readonly #notices = new Map<string, ISavedNotice>();
  #prompt = identifyPrompt('');
  readonly #started = deferred();
  #news = deferred();
  #input: IProviderInput | undefined;
  #state: 'sent' | 'started' | 'over' = 'sent';
  #canceling: NodeJS.Timeout | undefined;

  constructor(id: string, place: ITurnPlace) {
    const { events, transcript } = place;
    this.id = id;
    this.#place = place;
    this.#items = new TurnItems(id, place.dialect, place.cwd, {
      entry: (entry: IEntry, isStreaming: boolean): void => {
        const notice = toSavedNotice(entry);
        if (notice) this.#notices.set(entry.id, notice);
        transcript?.save(entry, Date.now());
        events.item({ ...entry, isStreaming });
      },
      delta: (itemId, text) => events.delta({ itemId, turnId: id, text }),
      discard: events.itemDiscarded,
    });
  }

  get isOver(): boolean {
    return this.#state === 'over';
  }

  /** Resolves once the agent has the prompt. */
  send(input: IProviderInput): Promise<void> {
    const { connection, sessionId } = this.#place;
    const expectsValue = input.settings.outputSchema !== undefined;
    this.#input = input;
    connection.request('session/prompt', { sessionId, prompt: toPrompt(input) }).then(
      (answer) =>
        this.#answered(PromptAnswerSchema.catch({ stopReason: '', usage: undefined }).parse(answer), expectsValue),
      (error: unknown) => (error instanceof RequestError ? this.#refused(error) : this.#abandon(error)),
    );
    connection.caughtUp().then(() => this.#start(), ignore);
    return this.#started.promise;
  }

  take(update: IUpdate): void {
    if (isConversation(update)) this.#start();
    if (this.#state !== 'started') return;
    if (update.sessionUpdate === 'notice') this.#showNotices();
    else this.#items.take(update);
    this.#news.resolve();
    this.#news = deferred();
  }

  async permission(request: IPermissionRequest, signal: AbortSignal): Promise<RequestPermissionResponse> {
    const { dialect, cwd, events, isOwnTool } = this.#place;
    this.#start();
    const call = await this.#wholeCall(request.toolCall);
    if (this.isOver || this.#canceling || signal.aborted) return CANCELLED;
    const { kind, presentation, edits } = presentPermission(request, call, dialect, cwd);
    if (kind === 'tool' && isOwnTool(presentation.tool ?? '') && presentation.decisions.includes('accept'))
      return answerWith(presentation, { kind: 'decision', decision: 'accept' });
    const id = randomUUID();
    const answer = deferred<RequestPermissionResponse>();
    this.#asked.set(id, { presentation, answer });
    events.prompt({ id, turnId: this.id, kind, isBlocking: true, presentation, edits });
    const stopWatching = onAbort(signal, () => this.#withdraw(id));
    const response = await answer.promise.finally(stopWatching);
    const { outcome } = response;
    const chosen = presentation.options?.find(
      (option) => outcome.outcome === 'selected' && option.id === outcome.optionId,
    );
    if (chosen?.kind.startsWith('reject')) this.#items.deniedCallIds.add(call.toolCallId);
    return response;
  }

  async reply(promptId: string, response: IApprovalResponse): Promise<void> {
    const { connection } = this.#place;
    const asked = this.#asked.get(promptId);
    if (!asked) throw promptGone(connection.agent, true);
    this.#asked.delete(promptId);
    asked.answer.resolve(answerWith(asked.presentation, response));
    if (response.kind === 'decision' && response.decision === 'cancel') this.cancel();
    // The SDK writes our reply a few microtasks later, and that reply must be sent before the request that `caughtUp`
    // makes.
    await new Promise(setImmediate);
    await connection.caughtUp();
  }

  cancel(): void {
    const { connection, sessionId } = this.#place;
    if (this.isOver || this.#canceling) return;
    connection.cancel(sessionId);
    this.#canceling = setInterval(() => connection.cancel(sessionId), CANCEL_EVERY_MS).unref();
    for (const id of this.#asked.keys()) this.#withdraw(id);
  }

  /**
   * Completes the tool call of a permission request from the turn's earlier updates, which have its diff and a
   * command's folder.
   */
  async #wholeCall(asked: IToolCall): Promise<IToolCall> {
    const { dialect } = this.#place;
    const known = (): IToolCall | undefined => this.#items.call(asked.toolCallId);
    const waitsForInput = dialect.hasLateInput && runsCommand(asked);
    const deadline = new AwakeTimer(LATE_INPUT_MS);
    while (waitsForInput && known()?.status === 'pending')
      if (!(await settlesWithin(this.#news.promise, deadline.remainingMs))) break;
    deadline.clear();
    const call = mergeCall(known(), asked);
    const { toolCallId, content, _meta } = asked;
    if (!this.isOver) this.#items.takeCall(known() ? { toolCallId, content, _meta } : asked);
    const inputs = [known()?.rawInput, asked.rawInput];
    return waitsForInput ? { ...call, rawInput: Object.assign({}, ...inputs) } : call;
  }

  #showNotices(): void {
    for (const notice of this.#place.connection.heldNotices.splice(0)) this.#items.take(notice);
  }

  #withdraw(promptId: string): void {
    this.#asked.get(promptId)?.answer.resolve(CANCELLED);
    if (this.#asked.delete(promptId)) this.#place.events.promptExpired(promptId);
  }

  #start(): void {
    const { id } = this;
    const { events, transcript } = this.#place;
    if (this.#state !== 'sent' || !this.#input) return;
    const { text, files } = this.#input;
    const images = files
      .filter(({ mediaType }) => mediaType !== 'text/plain')
      .map((file) => ({ data: toBase64(file) }));
    this.#state = 'started';
    this.#input = undefined;
    this.#prompt = identifyPrompt(text);
    transcript?.turns.set(id, { id, state: 'running', startedAt: Date.now(), completedAt: null });
    events.turnStarted({ turnId: id, requestId: id });
    this.#items.add({ kind: 'user-message', text, sentText: text, images });
    this.#showNotices();
    this.#started.resolve();
  }

  #answered(answer: IPromptAnswer, expectsValue: boolean): void {
    const { dialect, connection } = this.#place;
    const items = this.#items;
    this.#start();
    items.end();
    const usage = dialect.countsLastRequestOnly && items.hasCalls ? null : usageOf(answer);
    // opencode reports `end_turn`, and not a cancellation, when the cancel arrives before its model has answered.
    if (
      STOP_REASONS.get(answer.stopReason)?.state === 'interrupted' ||
      (this.#canceling && (items.answer === null || items.hasCalls))
    ) {
      this.#end({ state: 'interrupted' });
      return;
    }
    const error = stopError(connection.agent, answer);
    const structuredOutput = expectsValue ? fencedValue(items.answer ?? '') : undefined;
    this.#end(error ? { state: 'failed', usage, error } : { state: 'completed', usage, structuredOutput });
  }

  #refused(error: RequestError): void {
    this.#start();
    this.#items.end();
    const { connection } = this.#place;
    this.wasSignedOut = asksForSignIn(error);
    if (!this.#canceling) this.#items.add({ kind: 'notice', text: connection.explain(error) });
    const failure = promptError(connection, error);
    this.#end(this.#canceling ? { state: 'interrupted' } : { state: 'failed', error: failure });
  }

  #end(outcome: Pick<IProviderTurnOutcome, 'state' | 'usage' | 'error' | 'structuredOutput'>): void {
    const { id } = this;
    const { events, transcript } = this.#place;
    this.isCompleted = outcome.state === 'completed';
    this.#abandon(undefined);
    Object.assign(transcript?.turns.get(id) ?? {}, { state: outcome.state, completedAt: Date.now() });
    const spending = outcome.usage ? [{ model: this.#place.currentModel(), usage: outcome.usage }] : [];
    events.turnCompleted({ turnId: id, requestId: id, text: this.#items.answer, spending, ...outcome });
  }

  /** Gives up on the turn after an error. If the process has ended, the session reports that itself. */
  #abandon(error: unknown): void {
    const { savedNotices, sessionId } = this.#place;
    if (this.#state === 'started')
      savedNotices.add(sessionId, {
        ...this.#prompt,
        isCompleted: this.isCompleted,
        deniedCallIds: [...this.#items.deniedCallIds],
        notices: [...this.#notices.values()],
      });
    this.#state = 'over';
    clearInterval(this.#canceling);
    for (const id of this.#asked.keys()) this.#withdraw(id);
    this.#started.reject(error);
  }
}
