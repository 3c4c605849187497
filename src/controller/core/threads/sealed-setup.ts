// Encrypts a thread's variables and MCP servers, which often hold secrets, before they reach the store. Each value is
// JSON under AES-256-GCM, with a key that is derived from the state root's `action.key` and is not in the database. It
// is kept as base64 of the nonce, the ciphertext and the tag. This is part of the stored format.

import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import type { ISetupChange } from '../../contracts/threads/setup.ts';
import type { ISealedChange } from './ledger/setup.ts';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

function keyFrom(actionKey: Uint8Array): Uint8Array {
  return createHmac('sha256', actionKey).update('thread setup').digest();
}

export function sealAll(actionKey: Uint8Array, values: Record<string, unknown>): Record<string, string | null> {
  const seal = (value: unknown): string => {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, keyFrom(actionKey), nonce);
    return Buffer.concat([nonce, cipher.update(JSON.stringify(value)), cipher.final(), cipher.getAuthTag()]).toString(
      'base64',
    );
  };
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value === null ? null : seal(value)]));
}

/** The command with its `env` and `mcpServers` encrypted. */
export function sealSetup<Command extends ISetupChange>(
  actionKey: Uint8Array,
  { env, mcpServers, ...rest }: Command,
): Omit<Command, 'env' | 'mcpServers'> & ISealedChange {
  return { ...rest, env: env && sealAll(actionKey, env), mcpServers: mcpServers && sealAll(actionKey, mcpServers) };
}

/** Undoes `sealSetup`. */
export function unsealSetup(
  actionKey: Uint8Array,
  { env, mcpServers }: ISealedChange,
): Pick<ISetupChange, 'env' | 'mcpServers'> {
  return { env: env && unsealAll(actionKey, env), mcpServers: mcpServers && unsealAll(actionKey, mcpServers) };
}

/** A null, which stands for a removal, stays null. */
export function unsealAll<Value>(actionKey: Uint8Array, sealed: Record<string, string | null>): Record<string, Value> {
  const unseal = (text: string): Value => {
    const bytes = Buffer.from(text, 'base64');
    const decipher = createDecipheriv(CIPHER, keyFrom(actionKey), bytes.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return JSON.parse(
      Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString(),
    );
  };
  return Object.fromEntries(Object.entries(sealed).map(([name, text]) => [name, (text && unseal(text)) as Value]));
}
