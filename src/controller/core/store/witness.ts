// The witness is a small file beside the database that says how far the database has got. SQLite drops a damaged or
// missing write-ahead log without a word, so only a second record can show that commits are gone.
//
// Its first line is a count that every commit raises, and the others are notes of the latest things committed. It is
// written after each commit and never synced, so it can lag behind the database, but never lead one that is whole.
import { closeSync, openSync, readFileSync, writeSync } from 'node:fs';
import { unlessMissing, writePrivateFile } from '../../../shared/node/files.ts';

const COUNT_DIGITS = 16;
/**
 * Past this size, the older half of the notes is dropped. The rest still covers far more commits than a write-ahead log
 * holds.
 */
const MAX_BYTES = 1024 * 1024;

export interface ITestimony {
  count: number;
  notes: string[];
}

function header(count: number): string {
  return `${String(count).padStart(COUNT_DIGITS, '0')}\n`;
}

/**
 * Reads the witness file. A missing or damaged one reads as empty, and a note that was only half written is left out.
 */
export function readWitness(path: string): ITestimony {
  const [first = '', ...notes] = (unlessMissing(() => readFileSync(path, 'latin1')) ?? '').split('\n').slice(0, -1);
  return first.length === COUNT_DIGITS && /^\d+$/.test(first)
    ? { count: Number(first), notes }
    : { count: 0, notes: [] };
}

export class Witness {
  readonly #path: string;
  #descriptor: number;
  #size = 0;

  constructor(path: string, testimony: ITestimony) {
    this.#path = path;
    this.#descriptor = this.#rewrite(testimony);
  }

  /**
   * Writes the new count and appends the notes, each one line of ASCII. After an error, the same notes may be passed
   * again.
   */
  record({ count, notes }: ITestimony): void {
    const text = notes.map((note) => `${note}\n`).join('');
    if (text && writeSync(this.#descriptor, text, this.#size) < text.length) throw new Error('The disk is full');
    this.#size += text.length;
    writeSync(this.#descriptor, header(count), 0);
    if (this.#size <= MAX_BYTES) return;
    const all = readWitness(this.#path).notes;
    const previous = this.#descriptor;
    this.#descriptor = this.#rewrite({ count, notes: all.slice(Math.floor(all.length / 2)) });
    closeSync(previous);
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #rewrite({ count, notes }: ITestimony): number {
    const text = header(count) + notes.map((note) => `${note}\n`).join('');
    writePrivateFile(this.#path, Buffer.from(text, 'latin1'));
    this.#size = text.length;
    return openSync(this.#path, 'r+');
  }
}
