// 500 sockets on one session, across two hub processes on PostgreSQL, while both take appends. A delay runs from when an
// append was due to when a client has parsed its event. The clients, the hubs and the database share this machine.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { createHub, createTeam, key, POSTGRES_URL } from '../support/hub.ts';
import { median, quantile } from './measure.ts';

const [SOCKETS, PEOPLE, PER_SECOND] = [500, 10, 200];
const [WARM_UP, MEASURED] = [5 * PER_SECOND, 30 * PER_SECOND];
const TEXT = 'A line of chat, about as long as people write them when they discuss the next release.';

if (!POSTGRES_URL)
  process.exit((await Bun.$`${join(import.meta.dir, '../with-postgres.sh')} ${process.argv}`.nothrow()).exitCode);

async function measure(form) {
  await using hub = await createHub({ database: 'postgresql', form });
  const urls = [hub.url, (await hub.serve()).url];
  const people = [];
  while (people.length < PEOPLE) people.push(await hub.person(`Member ${people.length}`));
  const { session, session_id, log } = await createTeam(
    people[0],
    ...people.slice(1).map((person) => [person, 'participant']),
  );
  const total = WARM_UP + MEASURED;
  const dueAt = new Float64Array(total);
  const delays = new Float32Array(SOCKETS * MEASURED);
  let delayCount = 0;

  const clients = [];
  while (clients.length < SOCKETS) {
    const { ticket } = await people[clients.length % PEOPLE].ok('POST /v1/realtime-ticket', { session_id });
    const url = urls[Math.floor(clients.length / PEOPLE) % 2].replace('http', 'ws');
    const socket = new WebSocket(`${url}/v1/ws`, ['gatherthread-v1', `gatherthread-ticket.${ticket}`]);
    const [subscribed, done, order] = [Promise.withResolvers(), Promise.withResolvers(), new Int32Array(total)];
    let count = 0;
    socket.onopen = () => socket.send(JSON.stringify({ type: 'subscribe', session_id, after_sequence: 1 }));
    socket.onclose = ({ code }) => done.reject(new Error(`A socket closed with ${code}`));
    socket.onmessage = ({ data }) => {
      const { type, event } = JSON.parse(data);
      if (type === 'subscribed') subscribed.resolve();
      if (!event) return;
      const index = Number.parseInt(event.payload.content, 10);
      if (index >= WARM_UP) delays[delayCount++] = performance.now() - dueAt[index];
      if (event.sequence !== count + 2) done.reject(new Error('A gap or a repeat'));
      order[count++] = index;
      if (count === total) done.resolve(order);
    };
    await subscribed.promise;
    clients.push(done.promise);
  }

  const answers = [];
  const append = async (index) => {
    const url = urls[index % 2];
    const cookie = [...people[index % PEOPLE].cookies].map((pair) => pair.join('=')).join('; ');
    const body = JSON.stringify({ type: 'human_chat', payload: { content: `${index} ${TEXT}` }, ...key() });
    const response = await fetch(`${url}${session}/events`, {
      method: 'POST',
      body,
      headers: { cookie, origin: url, 'content-type': 'application/json' },
    });
    assert.equal(response.status, 201, await response.text());
    if (index >= WARM_UP) answers.push(performance.now() - dueAt[index]);
  };
  // Each is sent at its time, whether or not the earlier ones have been answered.
  const [began, appends] = [performance.now(), []];
  for (let index = 0; index < total; index++) {
    dueAt[index] = began + (index * 1000) / PER_SECOND;
    if (dueAt[index] > performance.now()) await Bun.sleep(dueAt[index] - performance.now());
    appends.push(append(index));
  }
  await Promise.all(appends);
  const orders = await Promise.all(clients);
  const canonical = Int32Array.from((await log()).slice(1), ({ payload }) => Number.parseInt(payload.content, 10));
  for (const order of orders) assert.deepEqual(order, canonical);
  const summary = (times) =>
    `median ${median(times).toFixed(1)} ms, 99th percentile ${quantile(times, 0.99).toFixed(1)} ms, longest ${quantile(times, 1).toFixed(1)} ms`;
  return `${delayCount} deliveries in one gapless order: ${summary(delays)}. An append's answer: ${summary(answers)}`;
}

const forms = ['executable', 'Node'].filter((form) => process.argv.length === 2 || process.argv.includes(form));
for (const form of forms) console.log(`${form}: ${await measure(form)}`);
