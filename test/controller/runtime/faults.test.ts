import { expect, test } from 'bun:test';
import { ActionCommandSchema } from 'jg-agent-hq';
import { campaign, ECHO_SUBJECTS, REAL_SUBJECTS, survey, trialsFor } from '../../faults/campaign.ts';
import { runNights } from '../../faults/jobs/campaign.ts';
import { runTrial } from '../../faults/trial.ts';
import { IS_THOROUGH } from '../../support/matrix.ts';
import { rejection } from '../../support/world.ts';

const seed = Number(process.env.HQ_TEST_SEED ?? 7);
const scale = Number(process.env.HQ_TEST_SCALE ?? 1);
const MINUTES = 60_000;
/** The harness needs `/proc` and `prlimit`. */
const IS_LINUX = process.platform === 'linux';
const onLinux = test.if(IS_LINUX);

onLinux(
  `a sample of faults, with the seed ${seed}, breaks no invariant`,
  async () => {
    const surveyed = await survey(ECHO_SUBJECTS);
    const kinds = ActionCommandSchema.options.map(({ shape }) => shape.kind.value);
    expect(new Set(surveyed.flatMap(({ sentKinds }) => sentKinds))).toEqual(new Set(kinds));
    // A trial may end before its moment comes, so each kind is tried until it has been met.
    const met = [];
    const trials = trialsFor(surveyed, seed, false).filter(
      ({ fault }) => met.filter((each) => each === fault).length < scale,
    );
    const onTrial = ({ trial, point }) => point && met.push(trial.fault);
    const { faults, broken } = await campaign(trials, { count: 5 * scale, onTrial });
    expect(broken).toEqual([]);
    expect(Object.keys(faults).sort()).toEqual(['controller', 'disk', 'provider', 'stall', 'worker']);
  },
  3 * MINUTES * scale,
);

test.if(IS_LINUX && IS_THOROUGH)(
  `nor does one on the real CLIs, with the seed ${seed}`,
  async () => {
    const { broken } = await campaign(trialsFor(await survey(REAL_SUBJECTS), seed, false), { count: 3 * scale });
    expect(broken).toEqual([]);
  },
  3 * MINUTES * scale,
);

onLinux('the harness notices a provider that is sent an action twice', async () => {
  expect((await rejection(runTrial({ scenario: 'controls', runtime: 'Bun', isDoubling: true }))).message).toContain(
    'saw an action twice',
  );
});

onLinux(
  `nor do the faults that a night of jobs and schedules meets, with the seed ${seed}`,
  async () => {
    const { faults, broken } = await runNights({ first: 3 * seed, count: 25 * scale });
    expect([broken, faults['controller killed'] > 0]).toEqual([[], true]);
  },
  3 * MINUTES * scale,
);
