import type { WriteStream } from 'node:tty';
import type { IPausableView } from '../../terminal/index.ts';

/**
 * The escape codes that turn line wrapping off and on. With it off, each line takes exactly one row, whatever its
 * characters' widths.
 */
const NO_WRAP = ['\u001b[?7l', '\u001b[?7h'] as const;

/** A block of lines that is redrawn in place. Without a terminal it draws nothing. */
export class TreeView implements IPausableView {
  readonly isLive: boolean;
  readonly #output: WriteStream;
  readonly #stopping = new AbortController();
  #lines: string[] = [];
  #rowsShown = 0;
  #isPaused = false;

  constructor(output: WriteStream, isWanted: boolean) {
    this.#output = output;
    this.isLive = isWanted && output.isTTY === true && process.env.TERM !== 'dumb';
  }

  get stopped(): AbortSignal {
    return this.#stopping.signal;
  }

  show(lines: string[]): void {
    this.#lines = lines;
    // Rows that have scrolled off the screen cannot be redrawn, so a tall tree shows only its heading and its end.
    const room = Math.max(3, (this.#output.rows || 24) - 1);
    if (!this.#isPaused && !this.stopped.aborted)
      this.#draw(lines.length > room ? [lines[0] ?? '', '…', ...lines.slice(2 - room)] : lines);
  }

  async pause<Value>(ask: () => Promise<Value>): Promise<Value> {
    this.#isPaused = true;
    this.#rowsShown = 0;
    try {
      return await ask();
    } finally {
      this.#isPaused = false;
      this.show(this.#lines);
    }
  }

  /** Leaves the whole of the last tree on the screen. */
  stop(): void {
    if (!this.stopped.aborted && !this.#isPaused) this.#draw(this.#lines);
    this.#stopping.abort();
  }

  #draw(lines: string[]): void {
    if (!this.isLive) return;
    const erase = this.#rowsShown > 0 ? `\u001b[${this.#rowsShown}A\r\u001b[J` : '';
    this.#output.write(erase + NO_WRAP.join(lines.map((line) => `${line}\n`).join('')));
    this.#rowsShown = lines.length;
  }
}
