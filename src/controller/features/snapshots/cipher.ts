import { hkdfSync, randomBytes } from 'node:crypto';
import { gcm } from '@noble/ciphers/aes.js';
import { ByteReader } from './byte-reader.ts';
import { invalid } from './errors.ts';
import { CHUNK_BYTES } from './files.ts';

// An archive is a header and then sealed chunks. It is a stored format. A chunk's nonce holds its number and whether
// it is the last, so a chunk that is moved, repeated or dropped fails like one that is changed.

const MAGIC = Buffer.from('JGHQSNAP');
const VERSION = 1;
const SALT_BYTES = 32;
const TAG_BYTES = 16;
const HEADER_BYTES = MAGIC.length + 1 + SALT_BYTES;
const KEY_BYTES = 32;

/** Each archive has a key of its own, so that counting nonces from zero is safe however often one key is used. */
function ciphers(key: Uint8Array, header: Uint8Array): (index: number, isLast: boolean) => ReturnType<typeof gcm> {
  const ownKey = new Uint8Array(
    hkdfSync('sha256', key, header.subarray(-SALT_BYTES), 'jg-agent-hq archive 1', KEY_BYTES),
  );
  return (index: number, isLast: boolean): ReturnType<typeof gcm> => {
    const nonce = Buffer.alloc(12);
    nonce.writeUIntBE(index, 5, 6);
    nonce[11] = Number(isLast);
    return gcm(ownKey, nonce, header);
  };
}

export function* encrypt(key: Uint8Array, plaintext: Iterable<Uint8Array>): Generator<Uint8Array, void> {
  const header = Buffer.concat([MAGIC, Buffer.of(VERSION), randomBytes(SALT_BYTES)]);
  const cipherFor = ciphers(key, header);
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  using reader = new ByteReader(plaintext);
  yield header;
  for (let index = 0, isLast = false; !isLast; index++) {
    const chunk = reader.fill(buffer);
    isLast = reader.isAtEnd();
    yield cipherFor(index, isLast).encrypt(chunk);
  }
}

/** Decrypts an archive. It yields no byte before that byte's chunk is authenticated. */
export function* decrypt(key: Uint8Array, archive: Iterable<Uint8Array>): Generator<Uint8Array, void> {
  using reader = new ByteReader(archive);
  const header = reader.fill(Buffer.alloc(HEADER_BYTES));
  if (header.length < HEADER_BYTES || !MAGIC.equals(header.subarray(0, MAGIC.length)))
    throw invalid('That is not an archive of a snapshot.');
  if (header[MAGIC.length] !== VERSION)
    throw invalid('The archive is damaged, or is in a format that a newer jg-agent-hq wrote.');
  const cipherFor = ciphers(key, header);
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES + TAG_BYTES);
  const open = (index: number, isLast: boolean, chunk: Uint8Array): Uint8Array => {
    try {
      return cipherFor(index, isLast).decrypt(chunk);
    } catch (cause) {
      throw invalid(
        index === 0 ? 'The key is wrong, or the archive is damaged.' : 'The archive is damaged or cut short.',
        cause,
      );
    }
  };
  for (let index = 0, isLast = false; !isLast; index++) {
    const chunk = reader.fill(buffer);
    isLast = reader.isAtEnd();
    yield open(index, isLast, chunk);
  }
}
