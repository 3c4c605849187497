import { isatty } from 'node:tty';
import { colors } from 'consola/utils';
import { oneLine } from '../framework/index.ts';

const FRAMES = [...'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'];
const FRAME_MS = 80;
const CLEAR_LINE = '\r\u001b[K';

/** A line on standard error that says what is going on, and for how long. Off a terminal it draws nothing. */
export class Spinner {
  readonly isAnimated: boolean = isatty(2) && process.env.TERM !== 'dumb';
  readonly #began = performance.now();
  readonly #timer: ReturnType<typeof setInterval> | undefined;
  #isShown = false;

  /** `status` is called for each frame, and gives null to skip that frame. */
  constructor(status: () => string | null) {
    if (this.isAnimated) this.#timer = setInterval(() => this.#draw(status()), FRAME_MS).unref();
  }

  /** Erases the line to make way for other output. The next frame is drawn below that output. */
  clear(): void {
    if (this.#isShown) process.stderr.write(CLEAR_LINE);
    this.#isShown = false;
  }

  stop(): void {
    clearInterval(this.#timer);
    this.clear();
  }

  #draw(status: string | null): void {
    if (status === null) return;
    const elapsed = performance.now() - this.#began;
    const line = `${FRAMES[Math.floor(elapsed / FRAME_MS) % FRAMES.length]} ${status} (${Math.floor(elapsed / 1000)}s)`;
    process.stderr.write(`${CLEAR_LINE}${colors.dim(oneLine(line, (process.stderr.columns || 80) - 1))}`);
    this.#isShown = true;
  }
}
