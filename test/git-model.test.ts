import { expect, test } from 'bun:test';
import { runSequences } from './faults/git/campaign.ts';

const seed = Number(process.env.HQ_TEST_SEED ?? 1);
const scale = Number(process.env.HQ_TEST_SCALE ?? 1);

test(
  `sequences on real Git, with the seed ${seed}, break no invariant`,
  async () => {
    const { counts, broken } = await runSequences({ first: seed * 1_000_000, count: 12 * scale });
    expect(broken).toEqual([]);
    expect(Object.keys(counts)).toEqual(expect.arrayContaining(['merge done', 'undo done', 'refusal', 'kill']));
  },
  180_000 * scale,
);
