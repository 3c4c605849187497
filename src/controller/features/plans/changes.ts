import type { IProgress } from '../../contracts/plans/values.ts';
import { assess } from './assessment.ts';
import { claimsOf, listClaims, withCopiedHistory } from './claims.ts';
import { type ICoordination, NO_COORDINATION, serializeCoordination } from './coordination.ts';
import { type IVerdict, reopen } from './decisions.ts';
import { parseContract } from './documents/contract.ts';
import { normalize } from './documents/lines.ts';
import { withMilestoneStatus, withPlanStatus } from './documents/rewrite.ts';
import { checkSize } from './files/read.ts';
import { type IFileChange, PLAN_FILES } from './files/write.ts';
import type { IPlanReading, IReadablePlan } from './reading.ts';
import type { IWriteIntent } from './store/records.ts';

// Computes the new content of a plan's files, and of the ledger's record of its decisions. Markdown is written first: a
// `done` status without recorded evidence blocks the plan, so a write that is interrupted in between completes nothing.

type IPlanUpdate = Pick<IWriteIntent, 'changes' | 'record'>;
type ISources = Partial<Record<IFileChange['name'], string | undefined>>;

function changesOf(
  { files }: IPlanReading,
  sources: ISources,
  names: readonly IFileChange['name'][] = PLAN_FILES,
): IFileChange[] {
  return names.map((name): IFileChange => {
    const source = sources[name] ?? null;
    if (source !== null) checkSize(name, Buffer.byteLength(source));
    return { name, before: files[name]?.sha256 ?? null, source };
  });
}

function serialized({ contract, files }: IPlanReading, next: ICoordination): string {
  const documents = [
    [contract?.revision.planDigest, files['plan.md']],
    [contract?.revision.breakdownDigest, files['milestones.md']],
  ] as const;
  const texts = documents.flatMap(([digest, file]) => (digest && file ? [[digest, normalize(file.source)]] : []));
  const record = serializeCoordination(next, Object.fromEntries(texts));
  checkSize('coordination.json', Buffer.byteLength(record));
  return record;
}

/**
 * Builds an update that saves `next` as the record of the plan's decisions. If `coordination.json` has decisions that
 * the ledger lacks and nobody has accepted or rejected, that file is left as it is, and only the ledger changes.
 */
function withRecord(
  reading: IPlanReading,
  next: ICoordination,
  sources: ISources,
  names?: readonly IFileChange['name'][],
): IPlanUpdate {
  const hasClaims = listClaims(claimsOf(reading, next)).length > 0;
  const record = serialized(reading, hasClaims ? next : withCopiedHistory(next, reading.copy));
  return {
    record,
    changes: changesOf(reading, { ...sources, 'coordination.json': hasClaims ? undefined : record }, names),
  };
}

function planMarked(
  { contract, files }: IReadablePlan,
  status: IProgress | undefined,
  now: number,
): string | undefined {
  if (status === undefined || contract.plan.metadata.status === status) return undefined;
  return withPlanStatus(files['plan.md']?.source ?? '', status, now);
}

/**
 * Builds an update that depends on neither `plan.md` nor `milestones.md`, so it works even when they cannot be read.
 */
export function recordChanges(reading: IPlanReading, next: ICoordination): IPlanUpdate {
  return withRecord(reading, next, {}, ['coordination.json']);
}

/** Replaces `coordination.json` with the ledger's record, whatever the file holds. */
export function rejectionChanges(reading: IPlanReading, next: ICoordination): IPlanUpdate {
  return recordChanges({ ...reading, copy: NO_COORDINATION }, next);
}

export function decisionChanges(
  plan: IReadablePlan,
  next: ICoordination,
  { done }: IVerdict,
  now: number,
): IPlanUpdate {
  const { files } = plan;
  const isMarked = !done || done.status === 'done';
  const milestones = isMarked ? undefined : withMilestoneStatus(files['milestones.md']?.source ?? '', done, 'done');
  const { state } = assess(
    milestones ? parseContract(files['plan.md']?.source ?? '', milestones) : plan.contract,
    next,
  );
  const isUndone = plan.contract.plan.metadata.status === 'done' && (state === 'ready' || state === 'in-progress');
  const status = state === 'completed' ? 'done' : done || isUndone ? 'in progress' : undefined;
  return withRecord(plan, next, { 'milestones.md': milestones, 'plan.md': planMarked(plan, status, now) });
}

/** Builds the update that marks work as begun. Returns null if it is already marked. */
export function progressChanges(plan: IReadablePlan, milestoneId: string | null, now: number): IPlanUpdate | null {
  const { contract, coordination, files } = plan;
  const sources: ISources = { 'plan.md': planMarked(plan, 'in progress', now) };
  const pending = contract.sequence?.milestones.find(({ id, status }) => id === milestoneId && status === 'pending');
  if (pending)
    sources['milestones.md'] = withMilestoneStatus(files['milestones.md']?.source ?? '', pending, 'in progress');
  if (milestoneId && coordination.completions.some((each) => each.milestoneId === milestoneId && !each.isReopened)) {
    const next = structuredClone(coordination);
    reopen(next, [milestoneId]);
    return withRecord(plan, next, sources);
  }
  return Object.values(sources).some(Boolean) ? { changes: changesOf(plan, sources) } : null;
}
