import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { getRecord } from '../../store/records.ts';
import type { IThreadRecord } from './threads.ts';

/**
 * Finds a thread by its name. A thread that never started is not found, so that the command which created it can be
 * tried again with the same name.
 */
export function findThreadByName(db: IDatabase, name: string): IThreadRecord | undefined {
  return getRecord(db, "SELECT record FROM hq_thread WHERE name = ? AND state != 'failed'", name);
}

export function isNameTaken(db: IDatabase, name: string): boolean {
  return Boolean(findThreadByName(db, name) ?? db.get('SELECT 1 FROM hq_thread WHERE pending_name = ?', name));
}

export function withSuffix(base: string, suffix: string): string {
  return `${base.slice(0, LIMITS.nameCharacters - suffix.length - 1).replace(/-+$/, '')}-${suffix}`;
}

export function freeName(db: IDatabase, base: string): string {
  let name = base;
  for (let ordinal = 2; isNameTaken(db, name); ordinal++) name = withSuffix(base, String(ordinal));
  return name;
}

/** The ASCII letters and digits of a text, as a name. Empty if it has none. */
export function toName(text: string): string {
  const words = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return words?.join('-').slice(0, LIMITS.nameCharacters).replace(/-$/, '') ?? '';
}

export function suggestName(db: IDatabase, topic: string): string {
  return freeName(db, toName(topic) || 'session');
}
