import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { COLLABORATION_LIMITS as LIMITS } from '../../../contracts/limits.ts';
import type { IEnvelope, IFailureReason } from '../../../contracts/tasks/records.ts';
import { isRequestFinished } from '../../../contracts/tasks/request-state.ts';
import type { IActionReceipt } from '../../../contracts/threads/receipts.ts';
import type { IJsonSchema } from '../../../contracts/threads/settings.ts';
import { type IRequestRecord, REQUESTS } from './rows.ts';

export type IFault = [reason: IFailureReason, why: string];

/**
 * The output schema of a task request's turn. It names no dialect, and uses only keywords that both CLIs take in their
 * strict modes.
 */
export const ENVELOPE_SCHEMA: IJsonSchema = {
  type: 'object',
  additionalProperties: false,
  required: ['requestId', 'outcome', 'childRequestIds', 'report', 'requiredAuthority'],
  properties: {
    requestId: { anyOf: [{ type: 'string' }, { type: 'null' }], description: 'The ID of the request you were given' },
    outcome: { type: 'string', enum: ['completed', 'waiting-children', 'needs-input', 'paused', 'failed'] },
    childRequestIds: {
      type: 'array',
      items: { type: 'string' },
      description: 'For waiting-children, the requests of yours to wait for. Otherwise empty',
    },
    report: { type: 'string', description: 'Your whole answer to the requester, in Markdown' },
    requiredAuthority: {
      anyOf: [{ type: 'string', enum: ['requester', 'operator'] }, { type: 'null' }],
      description: 'For needs-input, who must answer. Otherwise null',
    },
  },
};

function normalId(id: string): string {
  return id.trim().toLowerCase();
}

function turnFault({ result, failure }: IActionReceipt): IFault | null {
  const why = failure?.message ?? '';
  if (result?.failure === 'result-too-large') return ['report-too-large', why];
  if (result?.failure !== 'invalid-structured-output') return failure ? ['native-error', why] : null;
  return [result.text === null && result.structuredOutput === null ? 'missing-envelope' : 'invalid-envelope', why];
}

function shapeFault(
  { requestId, outcome, childRequestIds, report, requiredAuthority }: IEnvelope,
  id: string,
): IFault | null {
  if (normalId(requestId ?? '') !== id) return ['wrong-request', 'The answer names another request, or none.'];
  if (!report.isWellFormed()) return ['invalid-envelope', 'The report is not valid Unicode.'];
  if (Buffer.byteLength(report) > LIMITS.reportBytes)
    return [
      'report-too-large',
      `The report has ${Buffer.byteLength(report)} bytes, and may have ${LIMITS.reportBytes}.`,
    ];
  if ((outcome === 'needs-input') !== (requiredAuthority !== null))
    return ['invalid-envelope', 'requiredAuthority goes with the outcome needs-input, and only with that.'];
  if (outcome !== 'waiting-children' && childRequestIds.length > 0)
    return ['invalid-envelope', 'childRequestIds goes only with the outcome waiting-children.'];
  return null;
}

function childFault(
  db: IDatabase,
  request: IRequestRecord,
  { outcome, childRequestIds: named }: IEnvelope,
): IFault | null {
  const children = REQUESTS.where(db, 'parent_id = ?', request.id);
  const unfinished = children.filter((child) => !isRequestFinished(child)).map(({ id }) => id);
  if (outcome === 'completed' && unfinished.length > 0)
    return ['children-pending', `It was reported as completed while its request ${unfinished[0]} was unfinished.`];
  if (outcome !== 'waiting-children') return null;
  if (named.length === 0 || named.length > LIMITS.waitChildren || new Set(named).size < named.length)
    return ['invalid-child-wait', `A wait names 1 to ${LIMITS.waitChildren} different requests.`];
  if (!named.every((id) => children.some((child) => child.id === id)))
    return ['invalid-child-wait', 'A wait names only requests that were published for this one.'];
  const dropped = request.childRequestIds.find((id) => unfinished.includes(id) && !named.includes(id));
  return dropped ? ['invalid-child-wait', `The wait leaves out ${dropped}, which is still unfinished.`] : null;
}

/**
 * The agent's answer to a task request, or why the turn gave no valid one. The ledger has already checked it against
 * the schema.
 */
export function readEnvelope(db: IDatabase, request: IRequestRecord, receipt: IActionReceipt): IEnvelope | IFault {
  const fault = turnFault(receipt);
  const given = receipt.result?.structuredOutput as IEnvelope | null | undefined;
  if (fault || !given) return fault ?? ['missing-envelope', 'The turn ended without an answer.'];
  const envelope = { ...given, childRequestIds: given.childRequestIds.map(normalId) };
  return shapeFault(envelope, request.id) ?? childFault(db, request, envelope) ?? envelope;
}
