import { expect, test } from 'bun:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { deferred, type IDeferred } from '../base/async.ts';
import { type IQueryOptions, Query, reloadQueries } from './query.ts';

/** A started query whose loads the test settles. `settle` waits for the query to react. */
function startQuery(options?: IQueryOptions<unknown>) {
  const loads: IDeferred<unknown>[] = [];
  const query = new Query((): Promise<unknown> => {
    const load = deferred<unknown>();
    loads.push(load);
    return load.promise;
  }, options);
  const settle = async (outcome: unknown): Promise<void> => {
    if (outcome instanceof Error) loads.at(-1)?.reject(outcome);
    else loads.at(-1)?.resolve(outcome);
    await nextTurn();
  };
  return { query, loads, settle, [Symbol.dispose]: query.start() };
}

test('changes during a load show its result, and cause one more load', async () => {
  using started = startQuery({ topics: ['a'] });
  const { query, loads, settle } = started;
  for (const topics of [['a'], ['a', 'b']]) reloadQueries(topics);
  expect(loads).toHaveLength(1);
  await settle('old');
  expect([query.value, loads.length]).toEqual(['old', 2]);
  await settle('new');
  expect([query.value, loads.length]).toEqual(['new', 2]);
});

test('a failure keeps the value, and stays until a load succeeds', async () => {
  using started = startQuery();
  const { query, settle } = started;
  await settle('kept');
  query.reload();
  await settle(new Error('offline'));
  query.reload();
  expect([query.value, query.error]).toEqual(['kept', 'offline']);
  await settle(undefined);
  expect([query.value, query.error]).toEqual([undefined, undefined]);
});

test('a query ignores other topics, and its own while it does not follow them or after it has ended', async () => {
  const started = startQuery({ topics: ['a'], followsTopics: (value) => value !== null });
  const { query, loads, settle } = started;
  await settle(null);
  reloadQueries(['a']);
  query.setValue('signed in');
  reloadQueries(['b']);
  expect([query.value, loads.length]).toEqual(['signed in', 1]);
  reloadQueries(['a']);
  await settle('again');
  started[Symbol.dispose]();
  reloadQueries(['a']);
  expect(loads).toHaveLength(2);
});
