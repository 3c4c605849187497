// One thread, as a session of the editor: its prompts, its cancellation, and what the editor is told when it returns.

import type { ContentBlock, McpServer, StopReason } from '@agentclientprotocol/sdk';
import { ignore, Lanes, onAbort } from '../../shared/base/async.ts';
import { cutText } from '../../shared/base/text.ts';
import type { ITurnOutcome, Thread, Turn } from '../client/index.ts';
import { LIMITS } from '../contracts/limits.ts';
import { isReceiptSettled } from '../contracts/threads/receipt-state.ts';
import type { IRules } from '../contracts/threads/settings.ts';
import type { IManagedThread } from '../contracts/threads/threads.ts';
import type { Editor } from './editor.ts';
import { toRequestError } from './errors.ts';
import { changeOfServers } from './mcp-servers.ts';
import { type IProject, workingDirectoryOf } from './projects.ts';
import { toInput } from './prompt-input.ts';
import { replay } from './replay.ts';
import { type ISettingsState, ThreadSettings } from './settings.ts';
import { failureOf, stopReasonOf } from './turn-ending.ts';
import { TurnFollower } from './turn-follower.ts';

interface ISentPrompt {
  turn: Turn;
  chosen: ThreadSettings['pending'];
}

export class EditorSession {
  readonly #project: IProject;
  readonly #thread: Thread;
  readonly #editor: Editor;
  /** The rules of each turn that the editor sends. */
  readonly #rules: IRules | undefined;
  readonly #follower: TurnFollower;
  readonly #settings: ThreadSettings;
  /** The prompts and the joined turns that have yet to end. */
  readonly #running = new Set<Promise<unknown>>();
  /** Keeps prompts in order, however long each takes to upload. */
  readonly #sends = new Lanes();
  /** Aborts when the editor cancels the prompts that it has sent so far. */
  #cancellation = new AbortController();
  /** Whether the thread still has the name that the controller made up for it. */
  #isUnnamed: boolean;

  constructor(project: IProject, thread: Thread, record: IManagedThread, editor: Editor, rules: IRules | undefined) {
    this.#project = project;
    this.#thread = thread;
    this.#editor = editor;
    this.#rules = rules;
    this.#follower = new TurnFollower(project, editor, workingDirectoryOf(record));
    this.#settings = new ThreadSettings(project.hq, thread);
    this.#isUnnamed = record.lastTurnId === null && record.name === `${record.provider}-${record.id.slice(0, 6)}`;
  }

  /** Reads the session's options. A thread that cannot open has none, and its next prompt gets the reason. */
  async readSettings(): Promise<ISettingsState> {
    await this.#settings.refresh().catch(ignore);
    return this.#settings.describe();
  }

  async setOption(configId: string, value: string | boolean): Promise<ISettingsState> {
    await this.#settings.set(configId, value);
    return this.#announceSettings();
  }

  /** Replaces the servers that an editor gave the thread. If that is refused, a notice says so, and the session opens. */
  async setMcpServers(servers: readonly McpServer[]): Promise<void> {
    const change = changeOfServers(servers, await this.#thread.read());
    if (change)
      await this.#thread
        .update(change)
        .catch((error: unknown) => this.#reportError("The thread did not get the editor's MCP servers.", error));
  }

  /**
   * Takes the thread up again, with or without a replay of its history. A turn that is under way goes on streaming, and
   * what waits for an answer is put to the editor.
   */
  async reopen(isReplayed: boolean): Promise<ISettingsState> {
    const record = await this.#thread.read();
    const last = await this.#thread.lastInput();
    if (isReplayed) {
      this.#follower.reset();
      await replay(this.#project.hq, record, this.#editor, this.#follower.view);
      if (record.activeActionId) await this.#follower.catchUp(record.activeActionId);
    }
    const hasEnded = last !== null && isReceiptSettled(last) && last.id !== record.activeActionId;
    if (hasEnded) await this.#reportEnding(await (await this.#project.hq.turns.get(last.id)).result);
    const settings = await this.readSettings();
    const unfinished = [record.activeActionId, hasEnded ? null : last?.id].filter((id) => typeof id === 'string');
    // Each of these starts with a request to the controller, so the editor has its response before it is asked anything.
    for (const actionId of new Set(unfinished)) void this.#track(this.#join(actionId));
    this.#offerPending().catch(ignore);
    return settings;
  }

  /** Runs a prompt as a turn. `signal` aborts when the editor cancels this one request, or leaves. */
  prompt(blocks: readonly ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    this.#editor.notePrompt();
    return this.#track(this.#prompt(blocks, signal));
  }

  /** Stops the session's turns. Their prompts then end as the turns do. */
  async cancel(): Promise<void> {
    this.#cancellation.abort();
    this.#cancellation = new AbortController();
    await this.#follower
      .interruptAll()
      .catch((error: unknown) => this.#reportError('The turn was not stopped.', error));
  }

  /** Stops the session's turns, and ends the agent's process unless it has other work. The thread can be loaded again. */
  async close(): Promise<void> {
    await this.cancel();
    await Promise.allSettled(this.#running);
    this.#follower.reset();
    const { state, queuedCount, hasBackgroundWork } = await this.#thread.read();
    if (state === 'idle' && queuedCount === 0 && !hasBackgroundWork) await this.#thread.close();
  }

  async #prompt(blocks: readonly ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    const { signal: canceled } = this.#cancellation;
    const sent = await this.#sends.run('', () => this.#send(blocks, () => canceled.aborted || signal.aborted));
    if (!sent) return 'cancelled';
    const { turn, chosen } = sent;
    const interrupt = (): void => void this.#follower.interrupt(turn).catch(ignore);
    if (canceled.aborted) interrupt();
    const stopWatching = onAbort(signal, (): void => {
      if (!this.#editor.hasLeft) interrupt();
    });
    const outcome = await this.#follower.follow(turn).finally(stopWatching);
    // A paused input could run at any later time, long after the editor has shown it as failed.
    if (outcome.status === 'paused') await turn.interrupt();
    await this.#syncSettings(chosen).catch(ignore);
    return stopReasonOf(outcome, canceled.aborted || signal.aborted);
  }

  /** Sends a prompt with the settings that were chosen for it, unless it is canceled while it is being prepared. */
  async #send(blocks: readonly ContentBlock[], isCanceled: () => boolean): Promise<ISentPrompt | undefined> {
    const { text, files } = await toInput(this.#project.hq, blocks);
    if (this.#isUnnamed && text.trim() !== '') await this.#nameAfter(text).catch(ignore);
    if (isCanceled()) return undefined;
    const chosen = this.#settings.pending;
    const turn = this.#thread.send(text, { files, ...chosen, rules: this.#rules, ...this.#follower.handlers });
    return { turn, chosen };
  }

  /** Names the thread after its first prompt, so that a person can tell it from others in a list. */
  async #nameAfter(prompt: string): Promise<void> {
    this.#isUnnamed = false;
    const topic = cutText(prompt, LIMITS.previewCharacters);
    const { name } = (await this.#project.hq.request({ kind: 'suggest-thread-name', topic })).result;
    await this.#thread.rename(name);
    await this.#editor.update({ sessionUpdate: 'session_info_update', title: name });
  }

  /** After a turn, tells the editor the settings that are really in effect, if they may differ from what it shows. */
  async #syncSettings(sent: ThreadSettings['pending']): Promise<void> {
    const wasChosen = sent === this.#settings.pending && Object.keys(sent).length > 0;
    if (!wasChosen && !(await this.#settings.isStale())) return;
    await this.#settings.refresh();
    if (sent === this.#settings.pending) this.#settings.pending = {};
    await this.#announceSettings();
  }

  async #announceSettings(): Promise<ISettingsState> {
    const state = this.#settings.describe();
    await this.#editor.update({ sessionUpdate: 'config_option_update', configOptions: state.configOptions });
    if (state.modes)
      await this.#editor.update({ sessionUpdate: 'current_mode_update', currentModeId: state.modes.currentModeId });
    return state;
  }

  /** Follows a turn that no prompt of this connection waits for. A notice says how it ended, unless it completed. */
  async #join(actionId: string): Promise<void> {
    try {
      const turn = await this.#project.hq.turns.get(actionId, this.#follower.handlers);
      if (!this.#follower.isFollowing(actionId)) await this.#reportEnding(await this.#follower.follow(turn));
    } catch (error) {
      await this.#reportError('The running turn can no longer be followed.', error);
    }
  }

  async #offerPending(): Promise<void> {
    for (const approval of await this.#thread.approvals()) this.#follower.offer(approval);
  }

  async #reportEnding(outcome: ITurnOutcome): Promise<void> {
    const failure = failureOf(outcome);
    if (failure) await this.#reportError('The last turn is not known to have completed.', failure);
    else if (outcome.status === 'interrupted') await this.#editor.notice('info', 'The last turn was interrupted.');
  }

  #reportError(title: string, error: unknown): Promise<void> {
    return this.#editor.notice('error', `${title}\n${toRequestError(error).message}`);
  }

  #track<Value>(work: Promise<Value>): Promise<Value> {
    this.#running.add(work);
    return work.finally(() => this.#running.delete(work));
  }
}
