import { z } from 'zod';
import { deferred, type IDeferred, ignore, Lanes } from '../../../shared/base/async.ts';
import { HqError, hasErrorCode } from '../../../shared/base/errors.ts';
import type { IApprovalResponse } from '../../contracts/threads/approvals.ts';
import { endProcessesMarked } from '../../system/process-tree.ts';
import { turnOver } from '../cli-errors.ts';
import type { IProviderSessionEvents } from '../port.ts';
import type { IModelSpending } from '../port-spending.ts';
import type { IProviderAgentTools } from '../port-tools.ts';
import type { IProviderTurn } from '../port-turns.ts';
import { AsyncQuestions } from './async-questions.ts';
import type { CodexConnection } from './connection.ts';
import { CodexLiveOutput } from './live-output.ts';
import { type IThreadState, receiveMessage } from './notifications.ts';
import { type ITurn, TurnSchema } from './outcome.ts';
import { CodexPrompts } from './prompts.ts';
import type { IServerMessage } from './rpc.ts';
import { CodexSubagents } from './subagents.ts';
import { CodexTurn } from './turn.ts';

const StartedSchema = z.object({ turn: TurnSchema });

/** Starts, steers and ends one thread's turns. */
export class CodexTurns implements IThreadState {
  readonly threadId: string;
  readonly connection: CodexConnection;
  readonly agentTools: IProviderAgentTools | undefined;
  readonly prompts: CodexPrompts;
  readonly questions: AsyncQuestions;
  readonly subagents: CodexSubagents;
  readonly output: CodexLiveOutput;
  readonly events: IProviderSessionEvents;
  turn: CodexTurn | null = null;
  /** The model of the thread's own agent. */
  model: string | null = null;
  /** Steering and replies are sent one at a time, since either may have to start a native turn. */
  readonly #additions = new Lanes();
  /**
   * The compaction that is waiting for its turn. Codex acknowledges a compaction without a turn ID, so the next turn
   * that starts is taken to be it.
   */
  #compaction: { requestId: string; turn: IDeferred<IProviderTurn> } | null = null;
  /**
   * Messages from Codex that are queued while one of our calls awaits its answer, because that answer says which turn
   * they belong to.
   */
  #held: IServerMessage[] | null = null;
  #hasBackgroundWork = false;
  readonly #unreadSteering = new Set<string>();

  constructor(
    connection: CodexConnection,
    threadId: string,
    events: IProviderSessionEvents,
    agentTools: IProviderAgentTools | undefined,
  ) {
    this.agentTools = agentTools;
    this.threadId = threadId;
    this.connection = connection;
    this.events = events;
    this.prompts = new CodexPrompts(connection, events);
    this.questions = new AsyncQuestions(events);
    this.subagents = new CodexSubagents(connection, threadId, events);
    this.output = new CodexLiveOutput(events);
  }

  /**
   * Whether the running turn is ours. On the daemon, one that we did not start is another client's, and so are its
   * questions and its subagents.
   */
  get isOurs(): boolean {
    return !this.connection.isShared || Boolean(this.turn?.identity.requestId ?? this.turn?.isRecovered);
  }

  start(params: { input: object[]; outputSchema: unknown }, requestId: string): Promise<IProviderTurn> {
    return this.holdingMessages(async (): Promise<IProviderTurn> => {
      this.#requireIdle();
      const reply = await this.request('turn/start', { ...params, clientUserMessageId: requestId });
      this.turn = new CodexTurn({ turnId: StartedSchema.parse(reply).turn.id, requestId });
      this.turn.outputSchema = params.outputSchema;
      this.output.turnStarted();
      return this.turn.identity;
    });
  }

  async compact(requestId: string): Promise<IProviderTurn> {
    this.#requireIdle();
    const turn = deferred<IProviderTurn>();
    this.#compaction = { requestId, turn };
    try {
      await this.request('thread/compact/start');
      return await turn.promise;
    } finally {
      this.#compaction = null;
    }
  }

  async steer(turnId: string, text: string, requestId: string): Promise<void> {
    if (this.turn?.identity.turnId !== turnId) throw turnOver();
    this.#unreadSteering.add(requestId);
    await this.#addText(this.turn, text, requestId);
    if (this.#unreadSteering.has(requestId)) this.events.steering({ requestId, state: 'waiting' });
  }

  /** Marks steering as read. Codex reports a user's message when it adds it to what the model is sent. */
  messageRead(requestId: string): void {
    if (this.#unreadSteering.delete(requestId)) this.events.steering({ requestId, state: 'read' });
  }

  async reply(promptId: string, response: IApprovalResponse, requestId: string): Promise<void> {
    const { turn } = this;
    const text = this.questions.replyText(promptId, response);
    if (text === undefined || !turn) return this.prompts.reply(promptId, response);
    try {
      // If the question was declined and the model has finished, no turn is started only to tell it so.
      if (response.kind === 'answers' || turn.native) await this.#addText(turn, text, requestId);
    } finally {
      this.questions.close(promptId);
      this.#finishIfOver(turn);
    }
  }

  async interrupt(turnId: string): Promise<void> {
    const { turn } = this;
    if (turn?.identity.turnId !== turnId) return;
    turn.isStopping ||= !turn.isFinishing;
    await this.#additions.drain();
    const { native } = turn;
    // Wait for `turn/started`. Before it, Codex finds no turn to interrupt, and then runs the turn in full.
    await native?.begun.promise;
    if (native && turn.native === native)
      await this.request('turn/interrupt', { turnId: native.id }).catch((error: unknown): void => {
        if (turn.native === native) throw error;
      });
    this.#finishIfOver(turn);
    await turn.ended.promise;
  }

  /** Ends the thread's turn, subagents and commands. A turn that another client of the daemon drives is left as it is. */
  async stopAll(): Promise<void> {
    if (this.turn && !this.isOurs) return;
    if (this.turn) await this.interrupt(this.turn.identity.turnId);
    await this.subagents.stopAll();
    await Promise.all([this.#endCommands(), this.subagents.release()]);
  }

  /**
   * Ends the commands that detached themselves. Codex does not track those, but gives each the ID of its thread in a
   * variable.
   */
  async endDetachedCommands(threadIds: string[] = [this.threadId, ...this.subagents.ids]): Promise<void> {
    if (!(await endProcessesMarked(threadIds.map((id) => `CODEX_THREAD_ID=${id}`))))
      throw new HqError('JG_AGENT_HQ_PROVIDER_FAILED', 'A process started by codex survived SIGKILL. End it by hand.');
  }

  spendingOf({ record }: CodexTurn): IModelSpending[] {
    return record.spending((threadId) => this.subagents.modelOf(threadId) ?? this.model);
  }

  /** Fails every pending call, when the connection is gone. */
  abandon(error: HqError): void {
    this.turn?.fail(error);
    this.#compaction?.turn.reject(error);
    this.prompts.abandon(error);
  }

  receive(message: IServerMessage): void {
    if (this.#held) {
      this.#held.push(message);
      return;
    }
    receiveMessage(this, message);
    if (!this.turn || this.#hasBackgroundWork) this.#reportBackgroundWork();
  }

  request(method: string, params: object = {}): Promise<unknown> {
    return this.connection.request(method, { threadId: this.threadId, ...params });
  }

  async holdingMessages<Value>(call: () => Promise<Value>): Promise<Value> {
    const held: IServerMessage[] = [];
    this.#held = held;
    try {
      return await call();
    } finally {
      this.#held = null;
      for (const message of held) this.receive(message);
    }
  }

  started({ id }: ITurn, isRecovered: boolean = false): void {
    // Codex has started a turn by itself, as it does to pursue a goal, while the last turn's subagents were being
    // stopped. So the last turn is reported now.
    if (this.turn?.isFinishing) this.#report(this.turn);
    this.turn ??= new CodexTurn({ turnId: id, requestId: this.#compaction?.requestId ?? null });
    this.turn.isRecovered ||= isRecovered;
    this.turn.continueAs(id);
    this.turn.native?.begun.resolve();
    this.output.turnStarted();
    if (this.turn.identity.turnId !== id) return;
    this.#compaction?.turn.resolve(this.turn.identity);
    this.events.turnStarted(this.turn.identity);
  }

  completed(ending: ITurn): void {
    const { turn } = this;
    if (turn?.native?.id !== ending.id) return;
    turn.nativeEnded(ending);
    this.output.turnEnded(turn.identity.turnId);
    this.#finishIfOver(turn);
  }

  /** Steers the running native turn or, when the turn is only waiting for a reply, starts another. */
  #addText(turn: CodexTurn, text: string, clientUserMessageId: string): Promise<void> {
    const params = { clientUserMessageId, input: [{ type: 'text', text }] };
    const steer = async ({ id, begun, ended }: NonNullable<CodexTurn['native']>): Promise<boolean> => {
      await begun.promise;
      try {
        await this.request('turn/steer', { ...params, expectedTurnId: id });
        return true;
      } catch (error) {
        if (!hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT')) throw error;
        await ended.promise;
        return false;
      }
    };
    return this.#additions.run(this.threadId, async (): Promise<void> => {
      if (turn.native && !turn.isStopping && (await steer(turn.native))) return;
      if (turn.isStopping || turn.isFinishing) throw turnOver();
      await this.holdingMessages(async (): Promise<void> => {
        turn.isContinuing = true;
        try {
          const reply = await this.request('turn/start', { ...params, outputSchema: turn.outputSchema });
          turn.continueAs(StartedSchema.parse(reply).turn.id);
        } finally {
          turn.isContinuing = false;
          this.#finishIfOver(turn);
        }
      });
    });
  }

  #finishIfOver(turn: CodexTurn): void {
    if (turn.native || turn.isContinuing || turn.isFinishing) return;
    if (this.questions.isWaiting && turn.ending?.status === 'completed') {
      if (!turn.isStopping) return;
      turn.ending = { ...turn.ending, status: 'interrupted' };
    }
    turn.isFinishing = true;
    this.questions.expireAll();
    const isInterrupted = turn.ending?.status === 'interrupted';
    if (!(this.isOurs || turn.isStopping) || !(isInterrupted || this.subagents.isBusy)) this.#report(turn);
    // If the connection is lost while the turn's remaining subagents and commands are being stopped, the turn is lost
    // too, and its end must not be reported.
    else this.#stopLeftovers(turn, isInterrupted).then(() => this.#report(turn), ignore);
  }

  /** Stops the subagents that are still at work when the agent has finished, as `codex exec` does. */
  async #stopLeftovers({ identity }: CodexTurn, isInterrupted: boolean): Promise<void> {
    // An interrupt leaves the turn's command running.
    const [names] = await Promise.all([this.subagents.stopAll(), isInterrupted && this.#endCommands()]);
    if (!this.connection.isShared) await this.endDetachedCommands(isInterrupted ? undefined : this.subagents.ids);
    for (const name of names) {
      const text = `Subagent ${name} was still at work when the turn ended, and was stopped.`;
      this.output.addUnsaved({ kind: 'notice', text }, identity.turnId);
    }
  }

  #report(turn: CodexTurn): void {
    const { identity, record, ending } = turn;
    if (this.turn !== turn || !ending) return;
    this.turn = null;
    if (ending.status === 'interrupted') this.output.forgetCommands();
    this.#reportBackgroundWork();
    this.events.turnCompleted({ ...record.finish(identity, ending), spending: this.spendingOf(turn) });
    turn.ended.resolve();
  }

  /** Reports background work: a command that was left running, or the subagents of another client's turn. */
  #reportBackgroundWork(): void {
    const isActive = this.output.hasCommands || this.subagents.isBusy;
    if (isActive !== this.#hasBackgroundWork) this.events.backgroundWork(isActive);
    this.#hasBackgroundWork = isActive;
  }

  /**
   * Ends the thread's commands. A refusal is ignored, since it means that Codex has unloaded the thread or has no such
   * method.
   */
  async #endCommands(): Promise<void> {
    await this.request('thread/backgroundTerminals/clean').catch((error: HqError): void => {
      if (!error.nativeRejection) throw error;
    });
  }

  /** Throws while another client's turn runs, since `turn/start` would steer that turn. */
  #requireIdle(): void {
    if (!this.turn) return;
    const message = 'Another client started a turn on this Codex session first, so this was not sent.';
    throw new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { nativeRejection: true });
  }
}
