import { randomUUID } from 'node:crypto';
import { conflict } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IActionCommandKind } from '../../../contracts/threads/actions.ts';
import type { IActionReceipt } from '../../../contracts/threads/receipts.ts';
import type { IActionIdentity, IAdmitted, IAdmitter, IAdmitters, IAdmitting, IPreparedCommand } from './admission.ts';
import { CONTROL_ADMITTERS } from './admit-control.ts';
import { FILES_ADMITTERS } from './admit-files.ts';
import { THREAD_ADMITTERS } from './admit-thread.ts';
import { TURN_ADMITTERS } from './admit-turn.ts';
import type { IEffect } from './effects.ts';
import { admitHandoff } from './handoff.ts';
import { settleThread } from './lifecycle.ts';
import { refuseIfLost } from './lost-actions.ts';
import { findReceipt, requireReceipt, saveBody, saveReceipt, withBodies } from './receipts.ts';
import { checkVisible } from './threads.ts';

const ADMITTERS: IAdmitters = {
  ...THREAD_ADMITTERS,
  ...TURN_ADMITTERS,
  ...CONTROL_ADMITTERS,
  ...FILES_ADMITTERS,
  'thread-handoff': admitHandoff,
};

/** The receipt of an earlier send of this same action, or null. It throws when the ID was used for anything else. */
export function findRepeat(db: IDatabase, { id, digest }: IActionIdentity): IActionReceipt | null {
  const receipt = findReceipt(db, id);
  if (!receipt) return null;
  refuseIfLost(receipt);
  if (receipt.digest !== digest)
    throw conflict(`Action ID ${id} was already used with other content or for another thread. Use a new ID.`);
  checkVisible(db, receipt.threadId);
  return withBodies(db, receipt);
}

export function admit(db: IDatabase, { id, digest, command, fingerprint }: IAdmitting): IAdmitted {
  const repeat = findRepeat(db, { id, digest });
  if (repeat) return { receipt: repeat, effects: [] };

  const admitter = ADMITTERS[command.kind] as IAdmitter<IActionCommandKind>;
  const {
    thread,
    delivery,
    effects = [],
    turnId = null,
    relatedActionId = null,
    rule = null,
  } = admitter(db, command, id);
  const now = Date.now();
  saveReceipt(db, {
    id,
    commandKind: command.kind,
    provider: thread?.provider ?? ('provider' in command ? command.provider : null),
    threadId: thread?.id ?? null,
    nativeId: thread?.nativeId ?? null,
    turnId,
    delivery,
    completion: null,
    controlState: null,
    failure: null,
    isPaused: false,
    relatedActionId,
    rule,
    digest,
    createdAt: now,
    updatedAt: now,
  });
  if (command.kind === 'queue') saveBody(db, id, 'input', command.input);
  if (command.kind === 'queue' && (command.env ?? command.mcpServers))
    saveBody(db, id, 'setup', { env: command.env, mcpServers: command.mcpServers });
  if (command.kind === 'steer') saveBody(db, id, 'input', { kind: 'text', text: command.text, files: [] });
  const outputSchema = 'input' in command ? command.input.settings?.outputSchema : undefined;
  if (fingerprint) saveBody(db, id, 'sent', { fingerprint, outputSchema });
  const next = thread ? settleThread(db, thread, command.kind) : [];
  return { receipt: withBodies(db, requireReceipt(db, id)), effects: [...effects, ...next] };
}

/** Admits an action that the controller takes by itself. It gets a fresh ID, since no client could repeat it. */
export function admitOwn(db: IDatabase, command: IPreparedCommand): IEffect[] {
  const id = randomUUID();
  return admit(db, { id, digest: id, command }).effects;
}
