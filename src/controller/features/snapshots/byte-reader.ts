/** Reads exact numbers of bytes from chunks of any size. It uses up each chunk before it asks for the next. */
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

  /** Yields the next `count` bytes, or fewer at the end of the input. */
  *take(count: number): Generator<Uint8Array, void> {
    for (let left = count; left > 0 && !this.isAtEnd(); ) {
      const part = this.#rest.subarray(0, left);
      this.#rest = this.#rest.subarray(part.length);
      left -= part.length;
      yield part;
    }
  }

  /** Fills the buffer as far as the input goes, and returns the part that was filled. */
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
