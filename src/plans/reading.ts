import { HqError } from '../contracts/errors.ts';
import type { IPlanFileName } from '../contracts/plans/records.ts';
import { keepRecent } from '../platform/recent.ts';
import { type ICoordination, NO_COORDINATION, parseCoordination } from './coordination.ts';
import { type IContract, parseContract } from './documents/contract.ts';
import { type IPlanFile, readPlanFile } from './files/read.ts';
import { assess, type IStanding, REVISING } from './standing.ts';
import type { IPlanFacts } from './store/records.ts';

const CACHED_PLANS = 4;

export type IPlanFiles = Record<IPlanFileName, IPlanFile | null>;

export interface IReadablePlan {
  directory: string;
  files: IPlanFiles;
  coordination: ICoordination;
  contract: IContract;
  standing: IStanding;
  failure: null;
}

/** `coordination` is null if that file is the one at fault. */
export interface IUnreadablePlan extends Pick<IReadablePlan, 'directory' | 'files'> {
  coordination: ICoordination | null;
  contract: null;
  standing: null;
  failure: HqError;
}

export type IReading = IReadablePlan | IUnreadablePlan;

/** Reads plans. Every read hashes the files, and only their parsing is remembered. Never change what it returns. */
export class PlanReader {
  readonly #contracts = new Map<string, IContract>();
  readonly #coordinations = new Map<string, ICoordination>();

  /** With `load`, it reads the files that that gives in place of those on disk. */
  read(
    directory: string,
    load: (name: IPlanFileName) => IPlanFile | null = (name) => readPlanFile(directory, name),
  ): IReading {
    const files: IPlanFiles = { 'plan.md': null, 'milestones.md': null, 'coordination.json': null };
    let coordination: ICoordination | null = null;
    try {
      const record = load('coordination.json');
      files['coordination.json'] = record;
      coordination = record
        ? remembered(this.#coordinations, record.sha256, () => parseCoordination(record.source))
        : NO_COORDINATION;
      const [plan, milestones] = [load('plan.md'), load('milestones.md')];
      if (!plan)
        throw new HqError(
          'JG_AGENT_HQ_NOT_FOUND',
          `There is no plan.md in ${directory}. "jg-agent-hq plan init" makes one.`,
        );
      Object.assign(files, { 'plan.md': plan, 'milestones.md': milestones });
      const key = `${plan.sha256} ${milestones?.sha256}`;
      const contract = remembered(this.#contracts, key, () => parseContract(plan.source, milestones?.source ?? null));
      return { directory, files, coordination, contract, standing: assess(contract, coordination), failure: null };
    } catch (failure) {
      if (!(failure instanceof HqError)) throw failure;
      return { directory, files, coordination, contract: null, standing: null, failure };
    }
  }
}

function remembered<Value>(cache: Map<string, Value>, key: string, make: () => Value): Value {
  const value = cache.get(key) ?? make();
  keepRecent(cache, key, value, CACHED_PLANS);
  return value;
}

export function requireReadable(reading: IReading): IReadablePlan {
  if (reading.failure) throw reading.failure;
  return reading;
}

export function blockersOf({ failure, standing, coordination }: IReading): IStanding['blockers'] {
  return failure
    ? [...(coordination?.revising ? [REVISING] : []), { reason: 'invalid', message: failure.message }]
    : standing.blockers;
}

/** What the gate needs to know of the files. */
export function factsOf(reading: IReading): IPlanFacts {
  const { directory, contract, coordination, standing } = reading;
  return {
    directory,
    revision: coordination?.revising ? null : (contract?.revision ?? null),
    blocker: blockersOf(reading)[0] ?? null,
    authorizationId: coordination?.authorization?.event.id ?? null,
    isRevoked: coordination?.authorization?.isRevoked ?? false,
    completedIds: [...(standing?.completed.keys() ?? [])],
    invocationId: coordination?.revising?.invocationId ?? null,
  };
}
