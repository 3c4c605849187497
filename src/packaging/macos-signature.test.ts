import { expect, test } from 'bun:test';
import { createHash } from 'node:crypto';
import { signAdHoc, verifySignature } from './macos-signature.ts';

const CODE_BYTES = 3 * 4096 + 48;

/** A Mach-O file with a __TEXT segment, a __LINKEDIT segment, and room for a signature that holds none. */
function executableWith(signatureBytes: number): Buffer {
  const file = Buffer.alloc(CODE_BYTES + signatureBytes, 'code').fill(0, 0, 192);
  const segments = [
    { at: 32, name: '__TEXT', offset: 0, bytes: 8192 },
    { at: 104, name: '__LINKEDIT', offset: 8192, bytes: file.length - 8192 },
  ];
  file.set(new Uint8Array(Uint32Array.of(0xfeedfacf, 0, 0, 0, 3).buffer));
  for (const { at, name, offset, bytes } of segments) {
    file.set(new Uint8Array(Uint32Array.of(0x19, 72, 0, 0, 0, 0, 0, 0, 0, 0, offset, 0, bytes).buffer), at);
    file.write(name, at + 8);
  }
  file.set(new Uint8Array(Uint32Array.of(0x1d, 16, CODE_BYTES, signatureBytes).buffer), 176);
  return file;
}

test.each([16, 9000])('a signature of %d bytes is replaced by one that has the hash of each page', (bytes) => {
  const original = executableWith(bytes);
  const signed = signAdHoc(original, 'program');
  expect(() => verifySignature(original)).toThrow('no code directory');
  verifySignature(signed);
  expect(signed.subarray(192, CODE_BYTES)).toEqual(original.subarray(192, CODE_BYTES));
  const shortLastPage = signed.subarray(3 * 4096, CODE_BYTES);
  expect(signed.includes(createHash('sha256').update(shortLastPage).digest())).toBe(true);
});

test('a changed page and an appended byte are noticed', () => {
  const signed = signAdHoc(executableWith(16), 'program');
  expect(() => verifySignature(Buffer.concat([signed, Buffer.of(0)]))).toThrow('do not end the executable');
  signed.write('!', CODE_BYTES - 1);
  expect(() => verifySignature(signed)).toThrow('Page 3');
});
