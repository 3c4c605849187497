// Which requests are available over HTTP, and how they and their errors are translated.

import { HqError, type IErrorKind } from '../../shared/base/errors.ts';
import { COMMANDS, type IHqRequestKind } from '../contracts/commands.ts';

export const HTTP_KINDS: readonly IHqRequestKind[] = (Object.keys(COMMANDS) as IHqRequestKind[]).filter(
  (kind) => COMMANDS[kind].exposure === 'http',
);

export const HTTP_STATUSES = {
  'invalid-request': 400,
  'access-denied': 403,
  'not-found': 404,
  'state-conflict': 409,
  'image-unavailable': 422,
  internal: 500,
  unavailable: 503,
} as const satisfies Record<IErrorKind, number>;

export type IFields = Record<string, unknown>;

export function isObject(value: unknown): value is IFields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Builds a request in the name of the authenticated operator, replacing any actor or operator that the body names. */
export function asOperator(kind: IHqRequestKind, fields: IFields, operatorId: string): IFields {
  const { actor, command } = fields;
  if (kind === 'collaboration') {
    if (isObject(actor) && actor.kind !== 'host')
      throw new HqError('JG_AGENT_HQ_ACCESS_DENIED', 'Nobody acts as an agent over HTTP.');
    return { ...fields, kind, actor: { kind: 'host', operatorRef: operatorId } };
  }
  if (kind === 'inbox') return { ...fields, kind, operatorRef: operatorId };
  if (kind !== 'plan' || !isObject(command) || !('id' in command)) return { ...fields, kind };
  const source = { kind: 'user-action', reference: 'The HTTP gateway' };
  return { ...fields, kind, command: { ...command, operatorId, source } };
}
