import { randomFrom } from './random.ts';
import { ECHO_SCENARIOS } from './scenarios.ts';
import { runTrial } from './trial.ts';

const RECOVERY_SHARE = 0.3;
/** How many more moments a start can have when it has something to recover. */
const RECOVERY_MOMENTS = 5;

/** Plays each scenario with nothing going wrong, to count its moments. */
export async function survey(subjects) {
  const surveyed = [];
  for (const subject of subjects) {
    const { startCount, pointCount, sentKinds } = await runTrial({ runtime: 'Node', ...subject });
    surveyed.push({ subject, startCount, pointCount, sentKinds });
  }
  return surveyed;
}

export const ECHO_SUBJECTS = Object.keys(ECHO_SCENARIOS).map((scenario) => ({ scenario }));
export const REAL_SUBJECTS = [
  { scenario: 'approvals', provider: 'claude' },
  { scenario: 'approvals', provider: 'codex' },
  { scenario: 'approvals', provider: 'codex', fault: 'daemon' },
];

/** An endless list. With `isExhaustive`, it begins with a kill of the controller at every moment of every scenario. */
export function* trialsFor(surveyed, seed, isExhaustive) {
  const random = randomFrom(seed);
  const between = (least, most) => least + Math.floor(random() * (most - least + 1));
  const recovery = ({ startCount }) =>
    random() < RECOVERY_SHARE ? { recoveryAt: between(1, startCount + RECOVERY_MOMENTS) } : {};
  for (const each of isExhaustive ? surveyed : [])
    for (let at = 1; at <= each.pointCount; at++)
      yield { ...each.subject, runtime: 'Node', fault: 'controller', at, ...recovery(each) };
  for (let round = 0; ; round++) {
    for (const [index, each] of surveyed.entries()) {
      const { subject, startCount, pointCount } = each;
      const faults = ['controller', 'provider', 'worker', 'disk', ...(subject.provider ? [] : ['stall'])];
      const fault = faults[(round + index) % faults.length];
      // The writes to a real CLI can be counted only on Node.
      const runtime = subject.provider || random() < 0.5 ? 'Node' : 'Bun';
      yield { fault, ...subject, runtime, at: between(startCount + 1, pointCount), ...recovery(each) };
    }
  }
}

/** Runs trials until `count` of them have met their fault. One whose moment never came is checked, and not counted. */
export async function campaign(trials, { count, lanes = 1, onTrial }) {
  const summary = { faults: {}, duringRecovery: 0, broken: [] };
  let taken = 0;
  const lane = async () => {
    while (taken < count) {
      taken++;
      const trial = trials.next().value;
      const { point, recoveryPoint, error } = await runTrial(trial).catch((thrown) => ({
        point: 'unknown',
        error: thrown,
      }));
      if (error) summary.broken.push({ trial: JSON.stringify(trial), error });
      if (point) summary.faults[trial.fault] = (summary.faults[trial.fault] ?? 0) + 1;
      else taken--;
      if (recoveryPoint) summary.duringRecovery++;
      onTrial?.({ trial, point, error, taken });
    }
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  return summary;
}
