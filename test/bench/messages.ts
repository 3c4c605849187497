// Pages and searches over 10,000 messages and over 100,000, each in a state root of its own.
import { createWorld } from '../support/world.ts';
import { timed } from './measure.ts';

const SIZES = [10_000, 100_000];
const ROUNDS = 300;
const AT_ONCE = 200;
const WORDS = Array.from({ length: 2000 }, (_word, index) => `word${index}`);
const HAN = [...'数据库连接失败请求超时测试通过审查完成'];

let seed = 1;
function pick(list) {
  seed = (seed * 48_271) % 2_147_483_647;
  return list[seed % list.length];
}

/** Both sizes have 40 rare messages, spread evenly, so that each search returns a page of the same size. */
function bodyOf(index, size) {
  const words = Array.from({ length: 40 }, () => pick(WORDS));
  const rare = index % (size / 40) === 0 ? 'a needle "here" 針穴' : '';
  return `the build failed ${words.join(' ')} ${Array.from({ length: 12 }, () => pick(HAN)).join('')} ${rare} it failed twice`;
}

async function fill(size) {
  const world = await (await createWorld({ form: process.env.HQ_BENCH_FORM ?? 'executable' })).serve();
  const task = await world.hq.tasks.create({ title: 'Messages', members: {}, policy: { providers: ['codex'] } });
  const { id: side } = await task.change('stream-create', { name: 'side' });
  let next = 0;
  const publishAll = async () => {
    for (let index = next++; index < size; index = next++) {
      const streamId = index % (size / 100) === 0 ? side : task.id;
      await task.change('message-publish', {
        streamId,
        messageKind: 'information',
        summary: `Note ${index}`,
        body: bodyOf(index, size),
      });
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, publishAll));
  const halfway = async (kind, fields) => {
    let cursor;
    for (let rows = 0; rows < size / 2; rows += 128)
      cursor = (await task.read(kind, { ...fields, cursor, limit: 128 })).nextCursor;
    return cursor;
  };
  const common = { text: 'the build failed' };
  const reads = {
    'The first page': ['messages-list', {}],
    'A page halfway down': ['messages-list', { cursor: await halfway('messages-list', {}) }],
    'A page of a quiet stream': ['messages-list', { streamId: side }],
    'A phrase in every message': ['messages-search', common],
    'The same, halfway down': ['messages-search', { ...common, cursor: await halfway('messages-search', common) }],
    'The same, in a quiet stream': ['messages-search', { ...common, streamId: side }],
    'A rare phrase with quotes': ['messages-search', { text: 'needle "here"' }],
    'Two rare CJK characters': ['messages-search', { text: '針穴' }],
    'Two common CJK characters': ['messages-search', { text: '数据' }],
    'A word that is nowhere': ['messages-search', { text: 'absent' }],
    'Common words that are never side by side': ['messages-search', { text: 'failed the' }],
    'Common pairs that are never in a row': ['messages-search', { text: 'build failed twice' }],
  };
  return { world, task, reads };
}

const stores = [];
for (const size of SIZES) stores.push(await fill(size));
for (const name of Object.keys(stores[0].reads)) {
  const samples = stores.map(() => []);
  for (let round = 0; round < ROUNDS; round++)
    for (const [index, { task, reads }] of stores.entries())
      samples[index].push(await timed(() => task.read(...reads[name])));
  const [small, large] = samples.map((each) => each.toSorted((a, b) => a - b)[ROUNDS / 2]);
  console.log(`| ${name} | ${small.toFixed(1)} ms | ${large.toFixed(1)} ms | ${(large / small).toFixed(2)} |`);
}
for (const { world } of stores) await world.close();
