// What a victim does in a trial of jobs. Every controller of the trial asks for all the same work again, under the same IDs.
import { readFileSync } from 'node:fs';
import { hasJobEnded } from 'jg-agent-hq';
import { randomFrom } from '../random.ts';
import { fastClock, jobAgent, TOKENS_PER_REQUEST } from './agent.ts';

export const TOKEN_LIMIT = 6 * TOKENS_PER_REQUEST;
export const CONCURRENCY = 2;
const RUNS = 3;
const BACKLOG = ['first', 'second', 'other'].map((name) => ({
  name,
  prompt: `Do ${name}`,
  check: `test -f ${name}.done`,
  needs: name === 'second' ? 'first' : [],
}));

const idOf = (index) => `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`;

function single(part, more) {
  return {
    kind: 'job',
    prompt: `Do ${part}`,
    env: { PART: part },
    checkpoints: false,
    checks: [`test -f ${part}.done`],
    ...more,
  };
}

export function prepareNight({ seed, start, historyPath, workspaceRoot, hasBatch }, print, point) {
  const random = randomFrom(seed);
  const clock = fastClock({ start, random, print });
  const earlier = JSON.parse(readFileSync(historyPath, 'utf8'));
  const providerFactories = ['one', 'two'].map((id) =>
    jobAgent({ id, earlier, workspaceRoot, clock, random, print, point }),
  );
  const works = [
    single('mended', { fallback: ['two'] }),
    single('hopeless', { retries: 1 }),
    single('endless', { limits: { maxTokens: TOKEN_LIMIT } }),
    ...(hasBatch
      ? [{ kind: 'batch', backlog: BACKLOG.map((entry) => JSON.stringify(entry)).join('\n'), concurrency: CONCURRENCY }]
      : []),
  ];
  const play = async (hq) => {
    const read = async (kind, fields) => (await hq.request({ kind, ...fields })).result;
    const common = { provider: 'one', waitForQuota: true };
    for (const [index, work] of works.entries())
      await read('job-start', { id: idOf(index), workspaceRoot, work: { ...common, ...work } });
    await read('schedule-add', {
      id: idOf(99),
      workspaceRoot,
      name: 'tick',
      cron: '*/2 * * * *',
      timeZone: 'UTC',
      work: { ...common, ...single('tick', { checks: [] }) },
    });
    for await (const { type } of await read('subscribe')) {
      if (!['subscribed', 'job-updated', 'schedule-updated'].includes(type)) continue;
      const [{ runCount, isPaused }] = (await read('schedules')).data;
      if (runCount >= RUNS && !isPaused) await read('schedule-pause', { schedule: 'tick' });
      if (isPaused && (await read('jobs', { limit: 128 })).data.every(hasJobEnded)) return print({ isDone: true });
    }
  };
  return { options: { clock, providerFactories }, play };
}
