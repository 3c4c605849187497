// `npm run faults [-- --faults 1000 --real 60 --git 10000 --jobs 10000 --seed N]`. `--trial JSON`, `--sequence N` and
// `--night N` repeat one that it printed.

import { parseArgs } from 'node:util';
import { campaign, ECHO_SUBJECTS, REAL_SUBJECTS, survey, trialsFor } from './campaign.ts';
import { runSequences } from './git/campaign.ts';
import { runNight, runNights } from './jobs/campaign.ts';
import { runTrial } from './trial.ts';

const text = (fallback) => ({ type: 'string', default: fallback });
const { values } = parseArgs({
  options: {
    faults: text('1000'),
    real: text('60'),
    git: text('10000'),
    jobs: text('10000'),
    night: { type: 'string' },
    seed: text('1'),
    sequence: { type: 'string' },
    trial: { type: 'string' },
  },
});

if (values.trial) {
  console.log(await runTrial(JSON.parse(values.trial)));
  process.exit(0);
}

if (values.sequence) {
  const { broken } = await runSequences({ first: Number(values.sequence), count: 1 });
  console.log(broken[0] ?? 'It broke no invariant');
  process.exit(broken.length);
}

if (values.night) {
  console.log(await runNight(Number(values.night)));
  process.exit(0);
}

let brokenCount = 0;
console.log(`Seed ${values.seed}`);
for (const [name, subjects, count] of [
  ['The echo agent', ECHO_SUBJECTS, Number(values.faults)],
  ['The real CLIs', REAL_SUBJECTS, Number(values.real)],
]) {
  if (count === 0) continue;
  const surveyed = await survey(subjects);
  const moments = surveyed.reduce((sum, { pointCount }) => sum + pointCount, 0);
  const isExhaustive = subjects === ECHO_SUBJECTS && count >= moments;
  console.log(`${name}: ${moments} moments${isExhaustive ? ', with a kill at each' : ''}`);
  const onTrial = ({ trial, error, taken }) => {
    if (error) console.log(`Broken: --trial '${JSON.stringify(trial)}'\n${error.stack}`);
    else if (taken % 100 === 0) console.log(`${taken} of ${count}`);
  };
  const { faults, duringRecovery, broken } = await campaign(trialsFor(surveyed, Number(values.seed), isExhaustive), {
    count,
    lanes: 2,
    onTrial,
  });
  console.log(
    `${count} faults ${JSON.stringify(faults)}, and ${duringRecovery} more kills during recovery: ${broken.length} broke an invariant`,
  );
  brokenCount += broken.length;
}
if (Number(values.jobs) > 0) {
  const onNight = ({ nightCount, faultCount }, failure) => {
    if (failure) console.log(`Broken: --night ${failure.seed}\n${failure.error.message}`);
    else if (nightCount % 25 === 0) console.log(`${faultCount} of ${values.jobs}`);
  };
  const first = Number(values.seed) * 1_000_000;
  const { nightCount, faultCount, faults, broken } = await runNights({
    first,
    count: Number(values.jobs),
    lanes: 2,
    onNight,
  });
  console.log(
    `${faultCount} faults in ${nightCount} nights of jobs ${JSON.stringify(faults)}: ${broken.length} broke an invariant`,
  );
  brokenCount += broken.length;
}
if (Number(values.git) > 0) {
  const onSequence = ({ done, failure }) => {
    if (failure) console.log(`Broken: --sequence ${failure.seed}\n${failure.steps}\n${failure.error}`);
    else if (done % 50 === 0) console.log(`${done} of ${values.git}`);
  };
  const first = Number(values.seed) * 1_000_000;
  const { counts, broken } = await runSequences({ first, count: Number(values.git), lanes: 2, onSequence });
  console.log(`${values.git} sequences on Git ${JSON.stringify(counts)}: ${broken.length} broke an invariant`);
  brokenCount += broken.length;
}
process.exit(brokenCount > 0 ? 1 : 0);
