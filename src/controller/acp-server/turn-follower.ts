// Follows turns for one session, streaming their events and relaying their approvals, until each has an outcome.

import { ignore } from '../../shared/base/async.ts';
import type { IApprovalHandlers, IPendingApproval, ITurnOutcome, Turn } from '../client/index.ts';
import { leavePending } from '../client/sdk/leave-pending.ts';
import type { IHqEvent } from '../contracts/events/events.ts';
import { ApprovalRelay } from './approval-relay.ts';
import { ConversationView } from './conversation-view.ts';
import type { Editor } from './editor.ts';
import type { IProject } from './projects.ts';

export class TurnFollower {
  /** What the editor has been shown. */
  view: ConversationView;
  /** The handlers with which every followed turn must be created. */
  readonly handlers: IApprovalHandlers;
  readonly #project: IProject;
  readonly #editor: Editor;
  readonly #workingDirectory: string;
  readonly #turns = new Map<string, Turn>();
  readonly #interrupted = new Set<string>();
  #relay: ApprovalRelay;

  constructor(project: IProject, editor: Editor, workingDirectory: string) {
    this.#project = project;
    this.#editor = editor;
    this.#workingDirectory = workingDirectory;
    [this.view, this.#relay] = this.#blankView();
    const relay = (approval: IPendingApproval, signal: AbortSignal): Promise<undefined> => {
      this.#relay.offer(approval);
      return leavePending(signal);
    };
    this.handlers = { onApproval: relay, onQuestion: relay, onElicitation: relay };
  }

  isFollowing(actionId: string): boolean {
    return this.#turns.has(actionId);
  }

  /** Forgets what the editor has been shown and asked, as it does itself when it loads the session again. */
  reset(): void {
    this.#relay.withdrawAll();
    [this.view, this.#relay] = this.#blankView();
  }

  /** Puts an approval to the editor, unless it is there already. */
  offer(approval: IPendingApproval): void {
    this.#relay.offer(approval);
  }

  /** Stops a followed turn, or withdraws it if it is queued. */
  async interrupt(turn: Turn): Promise<void> {
    this.#interrupted.add(turn.id);
    await turn.interrupt();
  }

  /** Stops every followed turn. The newest goes first, so that no queued input starts when the turn before it ends. */
  async interruptAll(): Promise<void> {
    const turns = [...this.#turns.values()].reverse();
    for (const { id } of turns) this.#interrupted.add(id);
    for (const turn of turns) if (await turn.accepted.catch(ignore)) await turn.interrupt();
  }

  /** Follows a turn until it has ended or is paused. */
  async follow(turn: Turn): Promise<ITurnOutcome> {
    this.#turns.set(turn.id, turn);
    try {
      const outcome = await this.#outcomeOf(turn);
      if (this.view.openCalls().length > 0) await this.catchUp(turn.id).catch(ignore);
      // A completed turn may have left a command running in the background, so its calls stay as they are.
      if (outcome.status !== 'completed') await this.view.abandonCalls(turn.id);
      else if (outcome.text) await this.view.showAnswer(turn.id, outcome.text);
      return outcome;
    } catch (error) {
      await this.view.abandonCalls(turn.id);
      throw error;
    } finally {
      this.#turns.delete(turn.id);
      this.#interrupted.delete(turn.id);
    }
  }

  /** Shows those of a turn's recent items that the editor has missed. */
  async catchUp(actionId: string): Promise<void> {
    const { result } = await this.#project.hq.request({ kind: 'live-items', threadId: this.#editor.sessionId });
    for (const item of result.data)
      if (item.actionId === actionId && item.kind !== 'user-message') await this.view.showItem(item, actionId);
  }

  async #outcomeOf(turn: Turn): Promise<ITurnOutcome> {
    for (;;) {
      for await (const event of turn) await this.#show(event, turn.id);
      const outcome = await turn.latest;
      if (outcome.status !== 'needs-approval') return outcome;
      // The turn is held up by an approval of an earlier turn, or of background work, which nobody else has answered.
      const { result } = await this.#project.hq.request({ kind: 'approval', approvalId: outcome.approvalId });
      if (result.presentation) this.#relay.offer({ ...result, presentation: result.presentation });
    }
  }

  async #show(event: IHqEvent, actionId: string): Promise<void> {
    if (event.type === 'item-delta') await this.view.showText(event.itemId, event.offset, event.text, actionId);
    else if (event.type === 'item-updated') await this.view.showItem(event.item, actionId);
    else if (event.type === 'gap') await this.catchUp(actionId);
    else if (event.type === 'item-discarded')
      await this.#editor.notice('warning', 'The agent gave up the message above before it was complete.');
  }

  #blankView(): [ConversationView, ApprovalRelay] {
    const view = new ConversationView(this.#editor, this.#workingDirectory);
    return [view, new ApprovalRelay(this.#project, this.#editor, view, () => this.#interrupted.size > 0)];
  }
}
