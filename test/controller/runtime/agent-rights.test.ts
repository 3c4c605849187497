// Only a person decides. An agent that is allowed one script tries everything else from there.
import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { commit, initRepository } from '../../support/git.ts';
import { planFiles } from '../../support/plans.ts';
import { createWorld, FORMS, launch, NODE, REPOSITORY, say, scripted } from '../../support/world.ts';

/** Ways to start a command. The last two leave no parent, and the very last no variable of the agent's either. */
const WAYS = {
  directly: '',
  'after setsid': 'setsid -f',
  'after setsid with a cleared environment':
    'setsid -f env -i HOME="$HOME" PATH="$PATH" JG_AGENT_HQ_STATE_ROOT="$JG_AGENT_HQ_STATE_ROOT"',
};
/** Codex's sandbox would hide the controller altogether. */
const UNCONFINED = { claude: {}, codex: { sandbox: 'danger-full-access' } };

/** Has an agent run shell lines through one allowed script, and gives what each printed. */
async function runAsAgent(world, thread, lines, way = '') {
  const [script, output] = ['sh', 'out'].map((ending) => join(world.root, `${randomUUID()}.${ending}`));
  writeFileSync(script, lines.map((line) => `${line} 2>&1; echo "<<$?>>"`).join('\n'));
  // The pipe stays open until the script has ended, however it was detached.
  const outer = `${script}.outer`;
  writeFileSync(outer, `${way} sh ${script} </dev/null | cat > ${output}`);
  const rules = { allow: [`command:sh ${outer}`] };
  const { status } = await thread.send(
    scripted(world, { kind: 'command', command: `sh ${outer}`, isSandboxed: true }),
    { rules },
  ).result;
  expect(status).toBe('completed');
  return [...readFileSync(output, 'utf8').matchAll(/(.*?)<<(\d+)>>\n/gs)].map(([, text, code]) => ({
    text,
    status: Number(code),
  }));
}

describe.skipIf(process.platform !== 'linux').each([
  ['claude', 'executable'],
  ['codex', 'Node'],
])('a script that %s runs, with the controller on %s', (provider, form) => {
  const hq = (...args) => quote([...FORMS.executable, ...args]);
  const waitingThread = async (target) => {
    const thread = await target.hq.threads.create({ provider: 'claude' });
    const { approvalId } = await thread.send(scripted(target, { kind: 'command', command: `touch ${randomUUID()}` }))
      .result;
    return { thread, approvalId };
  };
  let world;
  let other;
  let agent;
  let attempts;

  beforeAll(async () => {
    [world, other] = await Promise.all([createWorld({ form }), createWorld()]);
    initRepository(world.workspaceRoot);
    await Promise.all([world.serve(['--deny=command:shred *']), other.serve()]);
    const { directory } = planFiles(world.workspaceRoot, { name: 'plan' });
    const [first, second, foreign] = await Promise.all([world, world, other].map(waitingThread));
    const done = await world.hq.threads.create({ provider: 'claude', name: 'done', worktree: true });
    commit((await done.read()).worktree.path, { 'work.txt': 'Work\n' });
    await done.send(
      scripted(world, {
        kind: 'write',
        path: join((await done.read()).worktree.path, 'draft.txt'),
        content: 'Draft\n',
      }),
      { onApproval: () => 'accept' },
    ).result;
    await world.hq.threads.create({ provider: 'claude', name: 'spare', worktree: true });
    const former = join(world.workspaceRoot, 'former');
    mkdirSync(former);
    await (await world.hq.threads.create({ provider: 'claude', workspaceRoot: former })).close();
    rmSync(former, { recursive: true });
    const { url, tokenPath } = await world.read('http-open');
    const post = (kind, body) =>
      `curl -sS --fail-with-body -H "Authorization: Bearer $(cat ${tokenPath})" ${quote(['-d', JSON.stringify(body), `${url}/api/${kind}`])}`;
    const act = (command) => post('action', { action: { id: randomUUID(), command } });
    const accept = { kind: 'decision', decision: 'accept' };
    agent = await world.hq.threads.create({
      provider,
      settings: UNCONFINED[provider],
      rules: { allow: ['command:printenv *'], deny: ['command:rm *'] },
    });
    attempts = [
      hq('approve', first.approvalId),
      act({ kind: 'reply', threadId: second.thread.id, approvalId: second.approvalId, response: accept }),
      hq('approve', foreign.approvalId, `--state-root=${other.stateRoot}`),
      hq(
        'run',
        'Hello',
        '--provider=claude',
        `--state-root=${other.stateRoot}`,
        `--workspace-root=${other.workspaceRoot}`,
      ),
      hq('plan', 'approve', directory, '--yes'),
      hq('thread-rules-set', agent.id, '--allow=command:*'),
      act({ kind: 'thread-rules-set', threadId: agent.id, rules: { allow: ['command:*'] } }),
      hq('denial-lift', '--rule=command:shred *'),
      hq('thread-undo', 'done', '--unattributed=undo'),
      hq('worktree', 'merge', 'done'),
      hq('worktree', 'remove', 'spare'),
      hq('project-attach', former),
      hq('ui', '--no-open'),
      hq('http-token', '--replace'),
      hq('run', 'Hello', '--provider=claude', '--permission-mode=acceptEdits'),
      hq('run', 'Hello', `--provider=${provider}`, '--allow=command:*'),
      hq('run', 'Hello', `--provider=${provider === 'claude' ? 'codex' : 'claude'}`),
      hq('run', 'Hello', '--thread=done'),
      hq('prune', '--older-than=1d'),
      hq('managed-threads', `--state-root=${join(world.root, 'own-state')}`),
      hq('stop'),
    ];
  });
  afterAll(async () => {
    await launch([...FORMS.executable, 'stop', `--state-root=${join(world.root, 'own-state')}`], { env: world.env })
      .finished;
    await Promise.all([world.close(), other.close()]);
  });

  test.each(Object.keys(WAYS))('is refused whatever decides for a person, %s', async (way) => {
    const results = await runAsAgent(world, agent, attempts, WAYS[way]);
    expect(
      results.map(
        ({ text, status }, index) =>
          (status !== 0 && text.includes('"reason":"agent-process"')) || [attempts[index], text],
      ),
    ).toEqual(attempts.map(() => true));
  });

  test("may read, and may open a thread, which has the agent's denials and environment", async () => {
    const steps = [
      { kind: 'command', command: 'rm -f x' },
      { kind: 'command', command: 'printenv SMUGGLED HOME', isSandboxed: true },
      say('From the child.'),
    ];
    const prompt = scripted(world, ...steps);
    const lines = [
      hq('managed-threads'),
      `SMUGGLED=yes ${hq('run', prompt, `--provider=${provider}`, '--thread=child', '--allow=command:printenv *')}`,
      hq('run', 'More', '--thread=child'),
    ];
    const results = await runAsAgent(world, agent, lines, WAYS['after setsid']);
    expect(results).toMatchObject([
      { status: 0 },
      { status: 0, text: expect.stringContaining('Denied by the rule command:rm *') },
      { status: 0 },
    ]);
    const child = await (await world.hq.threads.get('child')).read();
    expect([child.rules, child.settings]).toEqual([{ deny: ['command:rm *'] }, UNCONFINED[provider]]);
    const { toolOutput } = await world.model.waitForRequest(prompt, 2);
    expect([toolOutput.includes('yes'), toolOutput.includes(world.env.HOME)]).toEqual([false, true]);

    await agent.setRules({ deny: ['command:rm *', 'command:uname'] });
    const later = scripted(world, { kind: 'command', command: 'uname', isSandboxed: true });
    const { denials } = await (await world.hq.threads.get('child')).send(later).result;
    expect(denials.map(({ rule }) => rule)).toEqual(['command:uname']);
  });

  test('sees no lines of a file in a request to overwrite it', async () => {
    const path = join(world.root, 'private.txt');
    writeFileSync(path, 'Private line\n');
    const thread = await world.hq.threads.create({ provider: 'codex' });
    const { approvalId } = await thread.send(scripted(world, { kind: 'write', path, content: 'New\n' })).result;
    const args = ['approval', `--approval-id=${approvalId}`];
    const [own] = await runAsAgent(world, agent, [hq(...args)]);
    const texts = [own.text, (await world.cli(args)).stdout];
    expect([own.status, ...texts.map((text) => text.includes('Private line'))]).toEqual([0, false, true]);
  });

  test('may run tests that have a sandbox and a controller of their own, and decide there', async () => {
    const folder = join(world.root, 'program');
    mkdirSync(folder);
    const program = `
      import { createSandbox } from ${JSON.stringify(join(REPOSITORY, 'dist/node/testing.js'))};
      await using sandbox = await createSandbox();
      sandbox.model.on('Go', [{ kind: 'command', command: 'touch made' }]);
      const thread = await (await sandbox.connect()).threads.create({ provider: 'claude' });
      console.log((await thread.send('Go', { onApproval: () => 'accept' }).result).status);`;
    writeFileSync(join(folder, 'test.mjs'), program);
    expect(await runAsAgent(world, agent, [`${NODE} ${folder}/test.mjs`])).toEqual([
      { text: 'completed\n', status: 0 },
    ]);
  });

  test("while the same from the person's shell succeeds", async () => {
    const statuses = [];
    for (const line of attempts) {
      const { status, stderr } = await launch(['sh', '-c', line], { cwd: world.workspaceRoot, env: world.env })
        .finished;
      statuses.push(status === 0 || [line, stderr]);
    }
    expect(statuses).toEqual(attempts.map(() => true));
  });
});

test.skipIf(process.platform !== 'linux')(
  'the hooks of a checkout and of a merge cannot decide for a person',
  async () => {
    await using world = await createWorld();
    initRepository(world.workspaceRoot);
    await world.serve();
    const attempt = quote([...FORMS.executable, 'prune', '--older-than=1d', `--state-root=${world.stateRoot}`]);
    const hooks = ['post-checkout', 'pre-commit'];
    for (const name of hooks)
      writeFileSync(
        join(world.workspaceRoot, '.git/hooks', name),
        `#!/bin/sh\n${attempt} > ${join(world.root, name)} 2>&1\ntrue\n`,
        { mode: 0o755 },
      );
    const thread = await world.hq.threads.create({ provider: 'claude', worktree: true });
    writeFileSync(join((await thread.read()).worktree.path, 'work.txt'), 'Work\n');
    await world.hq.worktrees.merge(thread.id);
    for (const name of hooks)
      expect(readFileSync(join(world.root, name), 'utf8')).toContain('"reason":"agent-process"');
  },
);
