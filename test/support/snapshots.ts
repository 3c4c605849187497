import { Database } from 'bun:sqlite';
import { createCipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from './delegation.ts';

/** Changes a snapshot's records, and seals it again, as somebody who knows the format could. */
export function reseal(directory, change) {
  const path = (name) => join(directory, name);
  const records = readFileSync(path('manifest.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const sql = (statement) => {
    using db = new Database(path('hq.sqlite'));
    db.run(statement);
  };
  change({ records, sql, path });
  for (const [index, name] of [
    [1, 'hq.sqlite'],
    [2, 'action.key'],
  ]) {
    const bytes = readFileSync(path(name));
    Object.assign(records[index], { byteCount: bytes.length, sha256: sha256(bytes) });
  }
  const manifest = records.map((record) => `${JSON.stringify(record)}\n`).join('');
  writeFileSync(path('manifest.jsonl'), manifest);
  writeFileSync(
    path('complete.json'),
    JSON.stringify({ manifestSha256: sha256(manifest), recordCount: records.length }),
  );
}

/** An archive of these `[path, bytes]` entries, made from the documented format with another library than the product's. */
export function archiveOf(key, entries) {
  const plaintext = Buffer.concat(
    entries.flatMap(([path, bytes]) => {
      const [length, size] = [Buffer.alloc(2), Buffer.alloc(8)];
      length.writeUInt16BE(Buffer.byteLength(path));
      size.writeBigUInt64BE(BigInt(bytes.length));
      return [length, Buffer.from(path), size, bytes];
    }),
  );
  const salt = randomBytes(32);
  const header = Buffer.concat([Buffer.from('JGHQSNAP\u0001'), salt]);
  const ownKey = Buffer.from(hkdfSync('sha256', key, salt, 'jg-agent-hq archive 1', 32));
  const count = Math.ceil(plaintext.length / 65_536);
  const chunks = Array.from({ length: count }, (_, index) => {
    const nonce = Buffer.alloc(12);
    nonce.writeUInt32BE(index, 7);
    nonce[11] = Number(index === count - 1);
    const cipher = createCipheriv('aes-256-gcm', ownKey, nonce).setAAD(header);
    return [
      cipher.update(plaintext.subarray(index * 65_536, (index + 1) * 65_536)),
      cipher.final(),
      cipher.getAuthTag(),
    ];
  });
  return Buffer.concat([header, ...chunks.flat()]);
}
