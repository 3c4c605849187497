/** Reads so many bytes at a time from chunks of any size. A chunk is used up before the next is asked for. */
export class ByteReader implements Disposable {
  readonly #chunks: Iterator<Uint8Array>;
  #rest: Uint8Array = new Uint8Array();

  constructor(chunks: Iterable<Uint8Array>) {
    this.#chunks = chunks[Symbol.iterator]();
  }

  isAtEnd(): boolean {
    while (this.#rest.length === 0) {
      const next = this.#chunks.next();
      if (next.done) return true;
      this.#rest = next.value;
    }
    return false;
  }

  /** Fewer bytes only at the end. */
  *take(count: number): Generator<Uint8Array, void> {
    for (let left = count; left > 0 && !this.isAtEnd(); ) {
      const part = this.#rest.subarray(0, left);
      this.#rest = this.#rest.subarray(part.length);
      left -= part.length;
      yield part;
    }
  }

  /** Gives the part of the buffer that was filled. */
  fill(buffer: Buffer): Buffer {
    let size = 0;
    for (const part of this.take(buffer.length)) {
      buffer.set(part, size);
      size += part.length;
    }
    return buffer.subarray(0, size);
  }

  [Symbol.dispose](): void {
    this.#chunks.return?.();
  }
}
