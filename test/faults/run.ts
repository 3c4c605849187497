// `npm run faults [-- --faults 1000 --real 60 --seed N]`. `--trial JSON` repeats one that it printed.
import { parseArgs } from 'node:util';
import { campaign, ECHO_SUBJECTS, REAL_SUBJECTS, survey, trialsFor } from './campaign.ts';
import { runTrial } from './trial.ts';

const text = (fallback) => ({ type: 'string', default: fallback });
const { values } = parseArgs({
  options: { faults: text('1000'), real: text('60'), seed: text('1'), trial: { type: 'string' } },
});

if (values.trial) {
  console.log(await runTrial(JSON.parse(values.trial)));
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
process.exit(brokenCount > 0 ? 1 : 0);
