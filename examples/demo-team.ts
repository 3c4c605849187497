// What `npm run demo -- --ui` shows: a small project, with scripted agents in the middle of their work on it.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { HqClient } from 'jg-agent-hq';
import type { IModelRequest, ISandbox, IScriptStep } from 'jg-agent-hq/testing';

const RETRY = `export async function retry(work, attempts = 3) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (attempt > attempts) throw error;
    }
  }
}
`;

const PLAN = `---
protocol: "0.2"
id: csv-export
revision: 1
status: pending
---

# Export orders as CSV

## Goal

Accountants can download a month of orders.

## Acceptance criteria

- AC1: Commas and line breaks in a field are quoted.
- AC2: A million orders take no more memory than a thousand.
`;

const milestone = (ordinal: number, title: string): string => `
## Milestone ${ordinal}: ${title}

**Status:** pending
**Milestone ID:** ${crypto.randomUUID()}
**Acceptance criteria:** AC${ordinal}

Build it, with a test.
`;

const MILESTONES = `# Milestones

## Overview

| # | Milestone |
|---|---|
| 1 | Quote fields |
| 2 | Stream rows |
${milestone(1, 'Quote fields')}${milestone(2, 'Stream rows')}`;

const DIAGNOSIS = `The loop is **off by one**: \`attempt\` starts at 1, so \`>\` allows a fourth try, and a fourth charge.

\`\`\`js
// Give up once the last attempt has failed.
if (attempt >= attempts) throw error;
\`\`\`

| \`attempts\` | Tries before | Tries now |
|---|---|---|
| 1 | 2 | 1 |
| 3 | 4 | 3 |
`;

const say = (text: string, holdUntil?: Promise<unknown>): IScriptStep => ({
  kind: 'say',
  text: text.split(/(?<= )/),
  holdUntil,
});

function makeProject({ workspaceRoot: cwd, env }: ISandbox): void {
  for (const [name, text] of Object.entries({
    'src/retry.js': RETRY,
    'plan/plan.md': PLAN,
    'plan/milestones.md': MILESTONES,
  })) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  const identity = ['-c', 'user.name=Demo', '-c', 'user.email=demo@example.com'];
  for (const args of [
    ['init', '-qb', 'main'],
    ['add', '.'],
    ['commit', '-qm', 'Start'],
  ])
    execFileSync('git', [...identity, ...args], { cwd, env });
}

/** The lead asks the reviewer, waits for it, and sums up. */
function playTask({ prompt, step, toolOutput }: IModelRequest): IScriptStep {
  const { requestId, reason, summary } = JSON.parse(prompt.match(/\{"reason":.*\}/)?.[0] ?? '{}');
  const end = (outcome: string, report: string, childRequestIds: string[] = []): IScriptStep => ({
    kind: 'json',
    value: { requestId, outcome, report, childRequestIds, requiredAuthority: null },
  });
  if (summary === 'Review the retry logic')
    return end('completed', '1. `retry` tries once too often.\n2. It does not wait between tries.');
  if (reason !== 'start')
    return end(
      'completed',
      '**Not ready yet.** The reviewer found two faults in `src/retry.js`, and the first can charge a card twice.',
    );
  if (step > 0)
    return end('waiting-children', 'Waiting for the review', [
      JSON.parse(toolOutput?.split('\n')[0] ?? '{}').requestId,
    ]);
  return {
    kind: 'agent-tool',
    name: 'hq_delegate',
    input: { to: 'reviewer', summary: 'Review the retry logic', body: 'Look for faults.' },
  };
}

async function fixRetry({ model }: ISandbox, hq: HqClient): Promise<void> {
  const [question, order] = [
    'Customers are sometimes charged four times. Find out why, and fix it.',
    'Good. Commit that.',
  ];
  model.on(question, [
    { kind: 'command', command: 'cat src/retry.js' },
    { kind: 'write', path: 'src/retry.js', content: RETRY.replace('> attempts', '>= attempts') },
    say(DIAGNOSIS),
  ]);
  model.on(order, [
    { kind: 'command', command: 'git add src/retry.js' },
    say('It is staged. This demo stops short of a commit.'),
  ]);
  const thread = await hq.threads.create({ provider: 'codex', name: 'fix-retry', worktree: true });
  await thread.send(question, { onApproval: () => 'accept' }).result;
  await thread.send(order).result;
}

async function askAbout({ model }: ISandbox, hq: HqClient): Promise<void> {
  const prompt = 'Add a cache to the price lookup.';
  model.on(prompt, [
    { kind: 'ask', questions: [{ question: 'How long may a price be stale?', options: ['One minute', 'One hour'] }] },
    say('Noted. This is where a real agent would write the cache.'),
  ]);
  await (await hq.threads.create({ provider: 'claude', name: 'price-cache' })).send(prompt).result;
}

async function keepWorking({ model }: ISandbox, hq: HqClient): Promise<void> {
  const prompt = 'Write the release notes.';
  model.on(prompt, [
    say('I will go on until you stop me.\n\n## Fixed\n\n- A failed payment is', new Promise(() => {})),
  ]);
  await (await hq.threads.create({ provider: 'claude', name: 'release-notes' })).send(prompt).accepted;
  await model.waitForRequest(prompt);
}

/** Resolves once each agent has finished, waits for a person or is at work. */
export async function startTeam(sandbox: ISandbox, hq: HqClient): Promise<void> {
  makeProject(sandbox);
  sandbox.model.on(/^/, [say('This model is scripted, so it gives this answer to anything that you write.')]);
  sandbox.model.on('{"reason":', playTask);
  const task = await hq.tasks.create({ title: 'Release check', members: { lead: 'claude', reviewer: 'codex' } });
  const request = await task.request('lead', 'Is the payment code ready to ship?');
  await Promise.all([request.wait(), fixRetry(sandbox, hq), askAbout(sandbox, hq), keepWorking(sandbox, hq)]);
}
