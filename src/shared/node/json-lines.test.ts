import { expect, test } from 'bun:test';
import fc from 'fast-check';
import { readJsonLines } from './json-lines.ts';

const seed = Number(process.env.HQ_TEST_SEED ?? 20_261_225);
const scale = Number(process.env.HQ_TEST_SCALE ?? 1);

test('JSON lines come back the same wherever the bytes are cut', async () => {
  const values = fc.array(fc.oneof(fc.jsonValue(), fc.string({ unit: 'binary' }), fc.constant('\u2028\u2029\r')));
  const property = fc.asyncProperty(
    values,
    fc.constantFrom('\n', '\r\n', '\n\n'),
    fc.array(fc.integer({ min: 1, max: 9 })),
    async (sent, lineEnd, sizes) => {
      const lines = sent.map((value) => JSON.stringify(value));
      let rest = Buffer.from(lines.join(lineEnd));
      async function* chunks() {
        for (const size of [...sizes, rest.length]) {
          yield rest.subarray(0, size);
          rest = rest.subarray(size);
        }
      }
      expect(await Array.fromAsync(readJsonLines(chunks(), 1 << 20))).toEqual(lines.map((line) => JSON.parse(line)));
    },
  );
  await fc.assert(property, { seed, numRuns: 200 * scale });
});
