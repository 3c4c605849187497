// Reads and writes the single row of settings that every process of a hub shares.

import type { IDb } from './tables.ts';

/** The secret key for hashing mailed codes, and the URL at which the hub last served, if it ever has. */
export function readHubState(db: IDb): Promise<{ pepper: string; public_url: string | null }> {
  return db.selectFrom('hub_state').select(['pepper', 'public_url']).executeTakeFirstOrThrow();
}

/** Records the hub's URL, which the `hub user` commands put in their links. */
export async function savePublicUrl(db: IDb, public_url: string): Promise<void> {
  await db.updateTable('hub_state').set({ public_url }).execute();
}
