import { isatty } from 'node:tty';
import { colors } from 'consola/utils';
import type { ITurnOutcome } from '../../controller/client/index.ts';
import type { IHqEvent } from '../../controller/contracts/events/events.ts';
import type { ILiveItem } from '../../controller/contracts/threads/items.ts';
import { oneLine, plain, printJson, printText } from '../framework/index.ts';
import { outcomeMark } from './outcome-mark.ts';
import { Spinner } from './spinner.ts';

const NOTICE_WIDTH = 500;
const KEPT_NOTICES = 8;

function describeActivity({ kind, text, files, outcome, state }: ILiveItem): string | null {
  if (kind === 'file-change') {
    const changes = files.map(({ path, added, removed }) => `${path} +${added} -${removed}`).join(', ');
    return state === 'streaming' ? null : `${outcomeMark(outcome)} ${changes}`;
  }
  if (kind === 'subagent' || kind === 'todo-list')
    return state === 'streaming' ? null : `${kind === 'subagent' ? '┌ Subagent:' : '• To do:'} ${text}`;
  if (kind !== 'command' && kind !== 'tool') return null;
  if (outcome === null) return `• ${text}`;
  // A command item's text is its command line and then its output. The command line was already shown when it began.
  const output = kind === 'command' ? text.split('\n').slice(1).join('\n') : text;
  return `  ${outcomeMark(outcome)} ${output}`;
}

/** Draws one turn. The answer goes to standard output; the spinner, tool activity and notices go to standard error. */
export class TurnView {
  /** The latest notices of the agent's CLI that were not shown as they came, for lack of a terminal. Oldest first. */
  unshownNotices: string[] = [];
  readonly #isJson: boolean;
  #isStreamed: boolean;
  readonly #spinner = new Spinner(() => (this.#held || this.#isMidLine ? null : this.#status));
  readonly #stopping = new AbortController();
  #status = 'Starting';
  /** The message that was streamed last, to tell whether the answer has been printed. */
  #message: { itemId: string; text: string } | undefined;
  #isMidLine = false;
  /** The events that arrive while a prompt is on the screen. They are shown after it. */
  #held: IHqEvent[] | undefined;

  constructor({ isJson, isStreamed }: { isJson: boolean; isStreamed: boolean }) {
    this.#isJson = isJson;
    this.#isStreamed = isStreamed || (!isJson && isatty(1));
  }

  /** Aborts when the view is done, which dismisses a question that is still on the screen. */
  get stopped(): AbortSignal {
    return this.#stopping.signal;
  }

  /** Turns streaming of text off, since the answer will be the validated JSON value and not that text. */
  expectStructuredOutput(): void {
    this.#isStreamed &&= this.#isJson;
  }

  /** Sets the spinner's text. */
  status(text: string): void {
    this.#status = text;
  }

  /** Like `status`. Without a spinner the first such text is printed, so that a long wait is explained. */
  progress(text: string): void {
    if (!this.#spinner.isAnimated && !this.#isJson && this.#status === 'Starting') this.note(text);
    this.#status = text;
  }

  note(text: string): void {
    this.#makeWay();
    const line = plain(text);
    process.stderr.write(`${this.#spinner.isAnimated ? colors.dim(line) : line}\n`);
  }

  show(event: IHqEvent): void {
    if (this.#held) {
      this.#held.push(event);
      return;
    }
    if (event.type === 'action-updated' && !this.#status.startsWith('Stopping')) {
      this.#status = event.receipt.delivery === 'queued' ? 'Queued' : 'Working';
    }
    if (this.#isJson && this.#isStreamed) {
      this.#makeWay();
      printJson(event);
    } else if (event.type === 'item-delta') {
      if (this.#isStreamed) this.#stream(event.itemId, event.text);
    } else if (event.type === 'approval-answered') {
      if (event.rule && isatty(2)) this.note(`  Answered by the rule ${oneLine(event.rule, NOTICE_WIDTH)}`);
    } else if (event.type === 'item-updated') {
      this.#item(event.item);
    }
  }

  /** Stops drawing while `ask` runs, and then shows the events that arrived meanwhile. */
  async pause<Answer>(ask: () => Promise<Answer>): Promise<Answer> {
    const held: IHqEvent[] = [];
    this.#makeWay();
    this.#held = held;
    try {
      return await ask();
    } finally {
      this.#held = undefined;
      for (const event of held) this.show(event);
    }
  }

  /** Prints whatever part of the answer has not been streamed, and stops the view. */
  finish({ status, text: message, structuredOutput }: ITurnOutcome): void {
    const text =
      structuredOutput === null ? message : JSON.stringify(structuredOutput, null, isatty(1) ? 2 : undefined);
    if (status === 'failed' && message !== null) this.#keepNotice(message);
    if (!this.#isJson && status === 'completed' && text !== null) {
      // The streamed text may be only the start of the answer, as when the turn was joined late.
      const streamed = this.#message && text.startsWith(this.#message.text) ? this.#message : undefined;
      // An answer that was continued past the model's output limit was streamed as several messages.
      const isAllStreamed = !streamed && this.#message && text.endsWith(this.#message.text) && this.#isStreamed;
      if (!isAllStreamed) this.#stream(streamed?.itemId ?? '', text.slice(streamed?.text.length));
    }
    this.stop();
  }

  stop(): void {
    this.#stopping.abort();
    this.#spinner.stop();
    this.#endLine();
  }

  #item(item: ILiveItem): void {
    const margin = item.ofSubagentId ? '│ ' : '';
    if (item.kind === 'agent-message' && !margin && item.state !== 'streaming' && !item.isTruncated) this.#endLine();
    if (item.kind === 'notice' && item.text !== '' && item.state !== 'streaming') {
      if (isatty(2)) this.note(oneLine(item.text, NOTICE_WIDTH));
      else this.#keepNotice(item.text);
    }
    const activity = isatty(2) ? describeActivity(item) : null;
    if (activity)
      this.note(
        `${margin}${activity.startsWith(' ') ? '  ' : ''}${oneLine(activity, (process.stderr.columns || 80) - 6)}`,
      );
  }

  #keepNotice(text: string): void {
    this.unshownNotices = [...new Set([...this.unshownNotices, oneLine(text, NOTICE_WIDTH)])].slice(-KEPT_NOTICES);
  }

  #stream(itemId: string, text: string): void {
    if (text === '') return;
    if (this.#message?.itemId !== itemId) {
      this.#endLine();
      this.#message = { itemId, text: '' };
    }
    this.#spinner.clear();
    this.#message.text += text;
    this.#isMidLine = !text.endsWith('\n');
    printText(isatty(1) ? plain(text) : text);
  }

  #endLine(): void {
    if (this.#isMidLine) printText('\n');
    this.#isMidLine = false;
  }

  #makeWay(): void {
    this.#spinner.clear();
    if (isatty(1)) this.#endLine();
  }
}
