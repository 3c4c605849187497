import { afterAll, afterEach, beforeAll, describe, expect, test } from 'bun:test';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { IS_THOROUGH } from '../../../support/matrix.ts';
import { plantUserSettings, startCodexDaemon } from '../../../support/native-setup.ts';
import { createWorld, rejection } from '../../../support/world.ts';
import { approvalCases } from './approvals.ts';
import { conversationCases } from './conversation.ts';
import { historyCases } from './history.ts';
import { inputCases } from './inputs.ts';
import { interruptCases } from './interrupts.ts';
import { mcpCases } from './mcp.ts';
import { ruleCases } from './rules.ts';
import { settingCases } from './settings.ts';
import { subagentCases } from './subagents.ts';
import { threadCases } from './threads.ts';
import { turnCases } from './turns.ts';

const BASIC_CASES = [turnCases, interruptCases, approvalCases, subagentCases];
const CASES = [
  ...BASIC_CASES,
  threadCases,
  ruleCases,
  conversationCases,
  historyCases,
  settingCases,
  inputCases,
  mcpCases,
];

/** Stands in for `test`, and reports each case as skipped, with the reason after its name. */
const skipping = (reason) =>
  Object.assign((name) => test.skip(`${name} (skipped: ${reason})`, () => {}), {
    each: (rows) => (name) => test.skip.each(rows)(`${name} (skipped: ${reason})`, () => {}),
  });

/**
 * What every provider must do, through the public API, with only the model scripted. `unsupported` lists the operations
 * that it reports and refuses, and `lacks` what else its CLI cannot do. `more` adds cases of its own. The cases that can do
 * with any idle thread share one. With `isSlowToStart`, those that start several wait for a thorough run. So do all but
 * the basic cases with `isRepeat`, which marks a provider's second form.
 */
export function conformance({
  provider,
  form,
  transport,
  unsupported,
  lacks = [],
  programs,
  more = [],
  isSlowToStart,
  isRepeat,
}) {
  describe(`${provider}${transport ? ` on its ${transport}` : ''}, on ${form}`, () => {
    let shared;
    const context = {
      provider,
      isSlowToStart,
      world: undefined,
      /** An idle thread with these rules, which may have had turns in earlier cases. */
      async anyThread(rules = {}, { workspaceRoot = context.world.workspaceRoot } = {}) {
        if (shared && (await shared.read()).workspaceRoot !== workspaceRoot) await context.retireThread();
        shared ??= await context.newThread({ workspaceRoot });
        await shared.setRules(rules);
        return shared;
      },
      /** Makes the next `anyThread` a new one, for a change that a CLI reads only when a thread starts. */
      async retireThread() {
        await shared?.close();
        shared = undefined;
      },
      lacks: (what) =>
        lacks.includes(what) ||
        unsupported.includes(what) ||
        (what === 'quick starts' && isSlowToStart && !IS_THOROUGH),
      /** Declares a case, which is skipped if the provider lacks something that it needs. */
      given(...needs) {
        const missing = needs.filter(context.lacks);
        return missing.length > 0 ? skipping(`${provider} lacks ${missing.join(' and ')}`) : test;
      },
      /** Declares cases that have the operator's skills. The others do without, since they add seconds to each Codex thread. */
      withOperatorSkills: (cases) =>
        describe("with the operator's skills", () => {
          if (!context.lacks('skills')) {
            beforeAll(() => restart(skillFlags[provider]));
            afterAll(() => restart());
          }
          cases();
        }),
      /** Declares cases that need the workspace's instructions. Only they give Codex any, since it starts sandboxes to read them for each thread. */
      withInstructions: (cases) =>
        describe('with instructions in the workspace', () => {
          beforeAll(() => moveCodexInstructions('AGENTS.off', 'AGENTS.md'));
          afterAll(() => moveCodexInstructions('AGENTS.md', 'AGENTS.off'));
          cases();
        }),
      newThread: (options) => context.world.hq.threads.create({ provider, ...options }),
      /** For an operation that the provider is listed as lacking, checks that it is reported and refused, and gives true. */
      async refuses(kind, attempt) {
        const { state, reason } = (await context.world.hq.provider(provider).capabilities()).operations[kind];
        expect(state).toBe(unsupported.includes(kind) ? 'unsupported' : 'supported');
        if (state === 'supported') return false;
        expect([(await rejection(attempt())).code, reason.message]).toEqual([
          'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE',
          expect.stringMatching(/\w/),
        ]);
        return true;
      },
    };
    let daemon;
    let skillFlags;
    const serve = (...flags) =>
      context.world.serve([
        ...flags,
        ...(context.lacks('denials') ? [] : ['--deny=command:* forbidden']),
        ...(transport ? ['--codex-transport', transport] : []),
      ]);
    const moveCodexInstructions = (from, to) => {
      const { workspaceRoot } = context.world;
      if (provider === 'codex') renameSync(join(workspaceRoot, from), join(workspaceRoot, to));
    };
    const restart = async (...flags) => {
      shared = undefined;
      await context.world.cli(['stop']);
      await serve(...flags);
    };
    beforeAll(async () => {
      context.world = await createWorld({ form, ...programs });
      skillFlags = plantUserSettings(context.world);
      moveCodexInstructions('AGENTS.md', 'AGENTS.off');
      if (transport) daemon = await startCodexDaemon(context.world);
      await serve();
    });
    afterEach(async () => {
      const { hq } = context.world;
      for (const { id: actionId, delivery, threadId } of shared
        ? (await context.world.read('actions', { threadId: shared.id })).data
        : [])
        if (delivery === 'queued') await context.world.perform({ kind: 'queue-cancel', threadId, actionId });
      // A case that ends in the middle of a turn must not hold up the next ones.
      const activeActionId = (await shared?.read())?.activeActionId;
      if (activeActionId) {
        await shared.interrupt().catch(() => {});
        await context.world.settled({ id: activeActionId });
      }
      const idle = (await hq.threads.list()).filter(({ id, state }) => state === 'idle' && id !== shared?.id);
      await Promise.all(idle.map(async ({ id }) => (await hq.threads.get(id)).close()));
    });
    afterAll(async () => {
      await context.world.cli(['stop']);
      await daemon?.stop();
      await context.world.close();
    });
    test('reports and refuses each operation that it lacks', async () => {
      const thread = await context.anyThread();
      const attempts = {
        steer: () => context.world.act({ kind: 'steer', threadId: thread.id, turnId: 'any', text: 'More' }),
        'thread-fork': () => thread.fork(),
        'thread-compact': () => thread.compact().result,
        'thread-revert': () => thread.revert('any'),
        'thread-archive': () => thread.archive(),
        skills: () => thread.send({ skill: 'any' }).result,
      };
      for (const [kind, attempt] of Object.entries(attempts))
        expect([kind, await context.refuses(kind, attempt)]).toEqual([kind, unsupported.includes(kind)]);
    });
    for (const cases of [...CASES, ...more]) {
      if (!isRepeat || IS_THOROUGH || BASIC_CASES.includes(cases)) cases(context);
      else describe.skip('skipped: a second form runs these only with HQ_TEST_ALL=1', () => cases(context));
    }
  });
}
