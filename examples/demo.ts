// `npm run demo`: a turn with an approval and a real file change on each real CLI, against the scripted model.
// `npm run demo -- --ui`: the dashboard, with a scripted team at work.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { HqClient } from 'jg-agent-hq';
import { createSandbox, type ISandbox } from 'jg-agent-hq/testing';
import { startTeam } from './demo-team.ts';

const pinned = (name: string): string =>
  fileURLToPath(new URL(`../test/native/node_modules/.bin/${name}`, import.meta.url));

async function runTurns(sandbox: ISandbox, hq: HqClient): Promise<void> {
  for (const provider of ['claude', 'codex']) {
    const path = `hello-${provider}.txt`;
    const prompt = `Put a greeting in ${path}`;
    sandbox.model.on(prompt, [
      { kind: 'write', path, content: `Hello from ${provider}\n` },
      { kind: 'say', text: ['I have ', 'written ', path, '.'] },
    ]);

    console.log(`\n${provider}> ${prompt}`);
    const thread = await hq.threads.create({ provider });
    const turn = thread.send(prompt, {
      onApproval: ({ presentation }) => {
        console.log(`Approving: ${presentation.title}`);
        return 'accept';
      },
    });
    for await (const event of turn) if (event.type === 'item-delta') process.stdout.write(event.text);
    const { status, usage, failure } = await turn.result;
    if (status !== 'completed') throw new Error(`The turn ended as ${status}. ${failure?.message ?? ''}`);
    console.log(`\nTurn ${status}, with ${usage?.inputTokens} tokens in and ${usage?.outputTokens} out.`);
    console.log(`${path} now reads: ${readFileSync(join(sandbox.workspaceRoot, path), 'utf8').trim()}`);
  }
}

async function showDashboard(sandbox: ISandbox, hq: HqClient): Promise<void> {
  const stopped = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
  const cli = fileURLToPath(new URL('../bin/jg-agent-hq.js', import.meta.url));
  const options = { cwd: sandbox.workspaceRoot, env: sandbox.env, encoding: 'utf8' } as const;
  const { link } = JSON.parse(execFileSync(process.execPath, [cli, 'ui', '--no-open', '--json'], options)).result;
  console.log(`Open this link, which works once: ${link}`);
  await Promise.race([startTeam(sandbox, hq), stopped]);
  console.log('The team is at work. Ctrl-C ends the demo, and deletes all of it.');
  await stopped;
}

console.log('The model is scripted: no account, network or tokens are used. The CLIs and the file changes are real.');
const sandbox = await createSandbox({ claudePath: pinned('claude'), codexPath: pinned('codex') });
try {
  await (process.argv.includes('--ui') ? showDashboard : runTurns)(sandbox, await sandbox.connect());
} finally {
  await sandbox.close();
}
