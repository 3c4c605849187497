// The same script, through `run` and through the CLI alone, gives the same text, usage, files and exit status.
import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { SCRIPTED_USAGE } from 'jg-agent-hq/testing';
import { filesOf, git, initRepository } from '../../support/git.ts';
import { createWorld, launch, say, scripted, subagent } from '../../support/world.ts';

let world;
beforeAll(async () => {
  world = await (await createWorld()).serve();
});
afterAll(() => world.close());

/** Each gives its steps, from a `child` that scripts a subagent, and a `write` and a `shell` in the run's own folder. */
const SCRIPTS = {
  'an answer': () => [say(['Line one.\n\n', '二行目 🙂'])],
  'a new file': ({ write }) => [write('new.txt'), say('Wrote it.')],
  'commands, of which one fails': ({ shell }) => [
    shell('cp a.txt b.txt'),
    shell('rm absent'),
    shell('rm a.txt'),
    say('Moved.'),
  ],
  'a subagent that asks, edits a file and answers': ({ child, write }) => [
    subagent(child(write('child.txt'), say('From the child.'))),
    write('parent.txt'),
    say('Both are written.'),
  ],
  'two subagents in turn': ({ child, write, shell }) => [
    subagent(child(write('first.txt'))),
    subagent(child(shell('cp first.txt second.txt'))),
    say('Two.'),
  ],
  'a subagent of a subagent': ({ child, write }) => [subagent(child(subagent(child(write('deep.txt'))))), say('Deep.')],
  'a subagent whose model fails': ({ child }) => [subagent(child({ kind: 'fail', status: 400 })), say('Alone then.')],
  'a subagent that the agent does not wait for': ({ child, write, provider }) => {
    const answered = Promise.withResolvers();
    // Claude Code waits for it, and answers its report. Codex ends it.
    const late = child(provider === 'codex' ? { kind: 'hang' } : write('late.txt', { after: answered.promise }));
    const steps = [
      subagent(late, { isBackground: true }),
      say('Not waiting.', { after: world.model.waitForRequest(late) }),
    ];
    return ({ step }) => {
      if (step === 1) void steps[1].after.then(answered.resolve);
      return steps[step];
    };
  },
  'a model error': () => [{ kind: 'fail', status: 400 }],
  'a model error after an edit': ({ write }) => [write('kept.txt'), { kind: 'fail', status: 500 }],
  'a tool that does not exist': () => [{ kind: 'tool', name: 'nonesuch' }, say('Never mind.')],
  'an empty answer after an edit': ({ write }) => [write('quiet.txt'), say(''), say('')],
};

const linesOf = (stdout) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Neither CLI can ask anyone by itself, so each is allowed beforehand what `run` is asked for and allows by a rule. */
const BARE = {
  claude: {
    args: ['-p', '--output-format=stream-json', '--verbose', '--allowedTools=Write,Bash', '--'],
    read(frames) {
      const { result, is_error: isError, modelUsage } = frames.findLast(({ type }) => type === 'result');
      const sum = (name) => Object.values(modelUsage).reduce((total, model) => total + model[name], 0);
      const input = sum('inputTokens') + sum('cacheReadInputTokens') + sum('cacheCreationInputTokens');
      return { text: (!isError && result) || null, tokens: [input, sum('cacheReadInputTokens'), sum('outputTokens')] };
    },
  },
  codex: {
    args: ['exec', '--json', '--sandbox=workspace-write', '--'],
    /** It leaves its subagents' requests out, and gives no usage for a turn that fails. */
    read(events, ownRequests, allRequests) {
      const usage = events.find(({ type }) => type === 'turn.completed')?.usage;
      const text = events.findLast(({ item }) => item?.type === 'agent_message')?.item.text || null;
      const reported = usage && [usage.input_tokens, usage.cached_input_tokens, usage.output_tokens];
      const missing = usage ? allRequests - ownRequests : allRequests;
      const tokens = Object.values(SCRIPTED_USAGE).map((each, index) => (reported?.[index] ?? 0) + missing * each);
      return { text, tokens };
    },
  },
};

function prepare(provider, script, isBare) {
  const cwd = join(world.workspaceRoot, randomUUID());
  mkdirSync(cwd);
  initRepository(cwd);
  const children = [];
  const steps = script({
    provider,
    child: (...childSteps) => {
      children.push({ prompt: scripted(world, ...childSteps), steps: childSteps });
      return children.at(-1).prompt;
    },
    write: (name, more) => ({ kind: 'write', path: join(cwd, name), content: `${name}\n`, ...more }),
    shell: (command) => ({ kind: 'command', command, isSandboxed: isBare }),
  });
  const prompt = `Task ${randomUUID()}`;
  world.model.on(prompt, steps);
  /** How many requests the model has answered in full. Codex makes one more while it waits for a subagent. */
  const countAnswered = (scripts) =>
    scripts.flatMap((each) =>
      world.model.requests
        .filter((request) => request.prompt === each.prompt)
        .map(({ step }) => each.steps[step] ?? say('Done.'))
        .flatMap(
          ({ kind, isBackground }) => ({ fail: [], hang: [], subagent: isBackground ? [1] : [1, 1] })[kind] ?? [1],
        ),
    ).length;
  const own = { prompt, steps };
  return { cwd, prompt, requests: () => [countAnswered([own]), countAnswered([own, ...children])] };
}

describe.each(['claude', 'codex'])('%s', (provider) => {
  test.each(Object.keys(SCRIPTS))('%s', async (name) => {
    const [bare, ours] = [true, false].map((isBare) => prepare(provider, SCRIPTS[name], isBare));
    const rules = ['--allow=file:*.txt', '--allow=command:cp *', '--allow=command:rm *'];
    const flags = [`--provider=${provider}`, `--workspace-root=${ours.cwd}`, '--checkpoints', '--json', ...rules];
    const [alone, { status, result }] = await Promise.all([
      launch([join(world.root, 'bin', provider), ...BARE[provider].args, bare.prompt], {
        cwd: bare.cwd,
        env: world.env,
      }).finished,
      world.cli(['run', ours.prompt, ...flags]),
    ]);
    git(bare.cwd, 'add', '-A');
    const { inputTokens = 0, cachedInputTokens = 0, outputTokens = 0 } = result.usage ?? {};
    const { files } = await world.read('turn-diff', { threadId: result.threadId, actionId: result.actionId });

    expect({
      status,
      text: result.text,
      tokens: [inputTokens, cachedInputTokens, outputTokens],
      changed: files.flatMap(({ path, oldPath }) => (oldPath ? [oldPath, path] : path)).sort(),
      files: filesOf(ours.cwd),
    }).toEqual({
      status: alone.status,
      ...BARE[provider].read(linesOf(alone.stdout), ...bare.requests()),
      changed: git(bare.cwd, 'diff', '--cached', '--name-only', '--no-renames').split('\n').filter(Boolean),
      files: filesOf(bare.cwd),
    });
  });
});
