import { describe, expect, test } from 'bun:test';
import fc from 'fast-check';
import { readJsonLines } from '../../shared/node/json-lines.ts';
import { findEmbeddedJson, skipBanner } from './wrapper-output.ts';

describe('any banner', () => {
  const options = { seed: Number(process.env.HQ_TEST_SEED ?? 1), numRuns: 300 };
  const pieces = ['\n', '\r\n', '\x1b[1m', '{', '}', '[', ']', '"', '\\', ' ', 'é', '20.1', '{"a":1}', '{"a":'];
  const banner = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(''));
  const frame = fc.record({ type: fc.string({ unit: 'grapheme' }), body: fc.jsonValue() }).map(JSON.stringify);

  test('leaves the frames as they were, however the bytes arrive', async () => {
    const frames = fc.array(frame, { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(banner, frames, fc.integer({ min: 1, max: 40 }), async (text, lines, size) => {
      const bytes = Buffer.from(`${text}${lines.join('\n')}\nBye`);
      async function* chunks() {
        for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
      }
      let skipped = '';
      const read = [];
      const output = skipBanner(chunks(), 2 ** 20, (each) => (skipped += each));
      const reading = async () => {
        for await (const value of readJsonLines(output, 2 ** 20, true)) read.push(JSON.stringify(value));
      };
      // Text with no final line feed ends the stream as an incomplete line.
      await reading().catch((error) => expect(error.problem).toBe('incomplete'));
      expect([skipped, read]).toEqual([text, lines]);
    });
    await fc.assert(property, options);
  });

  test("on lines of its own leaves a command's JSON to be found", () => {
    const property = fc.property(banner, frame, (text, json) => {
      const printed = `${text}.\n${JSON.stringify(JSON.parse(json), null, 2)}\n.${text}`;
      expect(findEmbeddedJson(printed).map(({ value }) => JSON.stringify(value))).toContain(json);
    });
    fc.assert(property, options);
  });
});
