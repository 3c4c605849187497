import type { IProgress } from '../contracts/plans/values.ts';
import { type ICoordination, serializeCoordination } from './coordination.ts';
import { type IVerdict, reopen } from './decisions.ts';
import { parseContract } from './documents/contract.ts';
import { normalize } from './documents/lines.ts';
import { withMilestoneStatus, withPlanStatus } from './documents/rewrite.ts';
import { checkSize } from './files/read.ts';
import { type IFileChange, PLAN_FILES } from './files/write.ts';
import type { IReadablePlan, IReading } from './reading.ts';
import { assess } from './standing.ts';

// Works out the exact new content of a plan's files. Markdown comes first: a marker without its evidence blocks the
// plan, so a write that is cut off in between gives no credit.

type ISources = Partial<Record<IFileChange['name'], string | undefined>>;

function changesOf(
  { files }: IReading,
  sources: ISources,
  names: readonly IFileChange['name'][] = PLAN_FILES,
): IFileChange[] {
  return names.map((name): IFileChange => {
    const source = sources[name] ?? null;
    if (source !== null) checkSize(name, Buffer.byteLength(source));
    return { name, before: files[name]?.sha256 ?? null, source };
  });
}

function recordOf({ contract, files }: IReading, next: ICoordination): string {
  const documents = [
    [contract?.revision.planDigest, files['plan.md']],
    [contract?.revision.breakdownDigest, files['milestones.md']],
  ] as const;
  const texts = documents.flatMap(([digest, file]) => (digest && file ? [[digest, normalize(file.source)]] : []));
  return serializeCoordination(next, Object.fromEntries(texts));
}

function planMarked(
  { contract, files }: IReadablePlan,
  status: IProgress | undefined,
  now: number,
): string | undefined {
  if (status === undefined || contract.plan.metadata.status === status) return undefined;
  return withPlanStatus(files['plan.md']?.source ?? '', status, now);
}

/** For a change that depends on neither document, and so works even when they cannot be read. */
export function recordChanges(reading: IReading, next: ICoordination): IFileChange[] {
  return changesOf(reading, { 'coordination.json': recordOf(reading, next) }, ['coordination.json']);
}

export function decisionChanges(
  plan: IReadablePlan,
  next: ICoordination,
  { done }: IVerdict,
  now: number,
): IFileChange[] {
  const { files } = plan;
  const isMarked = !done || done.status === 'done';
  const milestones = isMarked ? undefined : withMilestoneStatus(files['milestones.md']?.source ?? '', done, 'done');
  const { state } = assess(
    milestones ? parseContract(files['plan.md']?.source ?? '', milestones) : plan.contract,
    next,
  );
  const isUndone = plan.contract.plan.metadata.status === 'done' && (state === 'ready' || state === 'in-progress');
  const status = state === 'completed' ? 'done' : done || isUndone ? 'in progress' : undefined;
  const sources = {
    'milestones.md': milestones,
    'plan.md': planMarked(plan, status, now),
    'coordination.json': recordOf(plan, next),
  };
  return changesOf(plan, sources);
}

/** Marks work as begun. Null when it is already. */
export function progressChanges(plan: IReadablePlan, milestoneId: string | null, now: number): IFileChange[] | null {
  const { contract, coordination, files } = plan;
  const sources: ISources = { 'plan.md': planMarked(plan, 'in progress', now) };
  const pending = contract.sequence?.milestones.find(({ id, status }) => id === milestoneId && status === 'pending');
  if (pending)
    sources['milestones.md'] = withMilestoneStatus(files['milestones.md']?.source ?? '', pending, 'in progress');
  if (milestoneId && coordination.completions.some((each) => each.milestoneId === milestoneId && !each.isReopened)) {
    const next = structuredClone(coordination);
    reopen(next, [milestoneId]);
    sources['coordination.json'] = recordOf(plan, next);
  }
  return Object.values(sources).some(Boolean) ? changesOf(plan, sources) : null;
}
