import { HqError } from '../../../shared/base/errors.ts';
import { keepRecent } from '../../../shared/base/recent.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import type { IPlanFileName } from '../../contracts/plans/records.ts';
import { findMisnamed, listFolder } from '../../system/plan-file-names.ts';
import { assess, type IPlanAssessment, REVISING } from './assessment.ts';
import { type ICoordination, NO_COORDINATION, parseCoordination } from './coordination.ts';
import { type IContract, parseContract } from './documents/contract.ts';
import { invalidFile } from './documents/problems.ts';
import { type IPlanFile, readPlanFile } from './files/read.ts';
import type { IPlanFacts } from './store/records.ts';

const CACHED_PLANS = 8;

export type IPlanFiles = Record<IPlanFileName, IPlanFile | null>;

export interface IReadablePlan {
  directory: string;
  files: IPlanFiles;
  /** The ledger's record, which is the only authority. */
  coordination: ICoordination;
  /** What `coordination.json` says. */
  copy: ICoordination;
  contract: IContract;
  assessment: IPlanAssessment;
  failure: null;
}

export interface IUnreadablePlan extends Pick<IReadablePlan, 'directory' | 'files' | 'coordination'> {
  /** Null if `coordination.json` is the file at fault. */
  copy: ICoordination | null;
  contract: null;
  assessment: null;
  failure: HqError;
}

export type IPlanReading = IReadablePlan | IUnreadablePlan;

function requireDocuments(directory: string, plan: IPlanFile | null, milestones: IPlanFile | null): IPlanFile {
  const entries = listFolder(directory);
  const otherPlan = findMisnamed(entries, 'plan.md', plan !== null);
  if (!plan) {
    const advice = otherPlan ? `Rename ${otherPlan} to that.` : '"jg-agent-hq plan init" makes one.';
    throw new HqError('JG_AGENT_HQ_NOT_FOUND', `There is no plan.md in ${directory}. ${advice}`);
  }
  const misnamed = otherPlan ?? findMisnamed(entries, 'milestones.md', milestones !== null);
  const name = otherPlan ? 'plan.md' : 'milestones.md';
  if (misnamed)
    throw invalidFile(name, `${misnamed} is not read. Rename it to ${name}, or move it out of the plan's folder.`);
  return plan;
}

/** Reads plans. Every read hashes the files, and only the parse is cached. Callers must not mutate the result. */
export class PlanReader {
  readonly #contracts = new Map<string, IContract>();
  readonly #coordinations = new Map<string, ICoordination>();

  /**
   * @param record The ledger's record of the plan, or null if it has none.
   * @param load Gives the files in place of those on disk.
   */
  read(
    directory: string,
    record: string | null,
    load: (name: IPlanFileName) => IPlanFile | null = (name) => readPlanFile(directory, name),
  ): IPlanReading {
    const files: IPlanFiles = { 'plan.md': null, 'milestones.md': null, 'coordination.json': null };
    const coordination = this.#parse(record === null ? null : { source: record, sha256: sha256(record) });
    let copy: ICoordination | null = null;
    try {
      files['coordination.json'] = load('coordination.json');
      copy = this.#parse(files['coordination.json']);
      const milestones = load('milestones.md');
      const plan = requireDocuments(directory, load('plan.md'), milestones);
      Object.assign(files, { 'plan.md': plan, 'milestones.md': milestones });
      const key = `${plan.sha256} ${milestones?.sha256}`;
      const contract = remembered(this.#contracts, key, () => parseContract(plan.source, milestones?.source ?? null));
      const assessment = assess(contract, coordination);
      return { directory, files, coordination, copy, contract, assessment, failure: null };
    } catch (failure) {
      if (!(failure instanceof HqError)) throw failure;
      return { directory, files, coordination, copy, contract: null, assessment: null, failure };
    }
  }

  #parse(record: IPlanFile | null): ICoordination {
    if (!record) return NO_COORDINATION;
    return remembered(this.#coordinations, record.sha256, () => parseCoordination(record.source));
  }
}

function remembered<Value>(cache: Map<string, Value>, key: string, make: () => Value): Value {
  const value = cache.get(key) ?? make();
  keepRecent(cache, key, value, CACHED_PLANS);
  return value;
}

export function requireReadable(reading: IPlanReading): IReadablePlan {
  if (reading.failure) throw reading.failure;
  return reading;
}

export function blockersOf({ failure, assessment, coordination }: IPlanReading): IPlanAssessment['blockers'] {
  return failure
    ? [...(coordination.revising ? [REVISING] : []), { reason: 'invalid', message: failure.message }]
    : assessment.blockers;
}

/** Extracts the facts about a plan's files from which the store decides whether work on the plan may go on. */
export function factsOf(reading: IPlanReading): IPlanFacts {
  const { directory, contract, coordination, assessment } = reading;
  return {
    directory,
    revision: coordination.revising ? null : (contract?.revision ?? null),
    blocker: blockersOf(reading)[0] ?? null,
    authorizationId: coordination.authorization?.event.id ?? null,
    isRevoked: coordination.authorization?.isRevoked ?? false,
    completedIds: [...(assessment?.completed.keys() ?? [])],
    invocationId: coordination.revising?.invocationId ?? null,
  };
}
