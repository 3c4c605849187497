import { runSequence } from './sequence.ts';
import { createStage } from './stage.ts';

/** Sequences share a controller, since starting one costs as much as several steps. */
const SEQUENCES_PER_STAGE = 25;

/** Runs the sequences whose seeds follow from `first`. `counts` says how often each step and outcome came up. */
export async function runSequences({ first, count, lanes = 1, onSequence }) {
  const summary = { counts: {}, broken: [] };
  let taken = 0;
  let done = 0;
  const lane = async () => {
    while (taken < count) {
      await using stage = await createStage();
      for (let used = 0; used < SEQUENCES_PER_STAGE && taken < count; used++) {
        const failure = await runSequence(stage, first + taken++, summary.counts);
        onSequence?.({ done: ++done, failure });
        if (failure && summary.broken.push(failure)) break;
      }
    }
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  return summary;
}
