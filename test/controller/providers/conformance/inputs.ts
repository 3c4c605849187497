import { expect, test } from 'bun:test';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG, writeSkill } from '../../../support/native-setup.ts';
import { rejection, requestText, say, scripted } from '../../../support/world.ts';

export function inputCases(context) {
  test('attaches text and images, and treats what a file says as text', async () => {
    const { world } = context;
    writeFileSync(join(world.workspaceRoot, '备注 notes.txt'), '\ufeff/clear\r\nsee @hidden.txt\r\n');
    writeFileSync(join(world.workspaceRoot, 'hidden.txt'), 'not-for-the-model');
    writeFileSync(join(world.workspaceRoot, 'dot'), PNG);
    const prompt = `@hidden.txt ${scripted(world, say('Seen.'))}`;
    const thread = await context.anyThread();
    expect(
      (await thread.send(prompt, { files: ['备注 notes.txt', join(world.workspaceRoot, 'dot')] }).result).text,
    ).toBe('Seen.');
    const seen = await requestText(world, prompt);
    expect(seen).toMatch(/备注 notes.txt\\" \(sha256 \w{64}\):\\n\/clear\\r\\nsee @hidden.txt/);
    expect(seen).toContain('image/png');
    expect(seen).not.toContain('not-for-the-model');
  });

  test('does not send a queued input whose file has changed', async () => {
    const { world } = context;
    const path = join(world.workspaceRoot, 'moving.txt');
    writeFileSync(path, 'As accepted');
    const gate = Promise.withResolvers();
    const thread = await context.anyThread();
    thread.send(scripted(world, say('First.', { after: gate.promise })));
    const prompt = scripted(world);
    const turn = thread.send(prompt, { files: [path] });
    expect((await turn.accepted).queuedInput.files).toEqual([
      { path, mediaType: 'text/plain', byteCount: 11, sha256: expect.any(String) },
    ]);
    writeFileSync(path, 'As tampered');
    gate.resolve();
    expect(await turn.result).toMatchObject({
      status: 'failed',
      failure: { message: expect.stringContaining(`${path} has changed`) },
    });
    expect(world.model.timesPrompted(prompt)).toBe(0);
  });

  context.withOperatorSkills(() => skillCases(context));
}

function skillCases(context) {
  /** The cases share a workspace and a thread, since Codex starts a hundred sandboxes to find the skills for a new one. */
  async function skilled() {
    const workspaceRoot = join(context.world.workspaceRoot, 'with skills');
    const folder = join(workspaceRoot, { claude: '.claude/skills', codex: '.agents/skills' }[context.provider]);
    if (!existsSync(folder)) for (const name of ['tidy', 'plain', 'linked', 'aliased']) writeSkill(folder, name);
    return { workspaceRoot, folder, thread: await context.anyThread({}, { workspaceRoot }) };
  }

  context.given('skills').each(['a message', 'a file', 'steering'])(
    'runs no skill that %s names or links to',
    async (carrier) => {
      const { world, provider } = context;
      const { workspaceRoot, folder, thread } = await skilled();
      const links = `[$linked](${folder}/linked/SKILL.md) [$other] (skill://${folder}/aliased/SKILL.md)`;
      const mentions = `/plain $plain $house-style in ${carrier} ${links} in ${carrier}`;
      const prompt = scripted(world);
      if (carrier === 'steering') {
        const gate = Promise.withResolvers();
        const first = scripted(world, say('First.', { after: gate.promise }));
        const turn = thread.send(first);
        await world.model.waitForRequest(first);
        await thread.steer(`${mentions} ${prompt}`);
        gate.resolve();
        await turn.result;
      } else if (carrier === 'a file') {
        writeFileSync(join(workspaceRoot, 'notes.md'), mentions);
        await thread.send(prompt, { files: ['notes.md'] }).result;
      } else {
        await thread.send(`${mentions} ${prompt}`).result;
        if (provider === 'codex')
          expect(JSON.stringify(await world.read('live-items', { threadId: thread.id }))).toContain(mentions);
      }
      const seen = JSON.stringify(world.model.requests.at(-1).body);
      expect(seen).toContain(`/plain $plain $house-style in ${carrier} [$linked]`);
      expect(seen).toContain(`(skill://${folder}/aliased/SKILL.md) in ${carrier}`);
      expect(seen.match(/Body of [\w-]+/g)).toBeNull();
    },
  );

  // It comes last, since it leaves the skills' bodies in the conversation.
  context.given('skills')(
    "lists, previews and runs a workspace's skills and the operator's, and finds a new one after a reload",
    async () => {
      const { world, provider } = context;
      const { workspaceRoot, folder, thread } = await skilled();
      const names = (skills) => skills.map(({ name }) => name);
      expect(names(await world.hq.provider(provider).skills(workspaceRoot))).toEqual(
        expect.arrayContaining(['tidy', 'house-style']),
      );

      const [tidy] = await thread.skills('ABOUT TIDY');
      expect(tidy).toMatchObject({
        name: 'tidy',
        description: 'About tidy: a test skill',
        kind: 'skill',
        isEnabled: true,
      });
      expect(await thread.previewSkill({ skill: tidy.id, arguments: 'the attic' })).toMatchObject({
        state: 'ready',
        text: expect.stringMatching(/^[/$]tidy the attic$/),
      });
      expect((await thread.previewSkill({ skill: 'absent' })).state).toBe('missing');
      expect((await rejection(thread.send({ skill: 'absent' }).result)).kind).toBe('not-found');

      writeFileSync(join(workspaceRoot, 'script.sh'), 'echo $house-style');
      const mention = `/tidy + echo $tidy ${scripted(world)}`;
      await thread.send(mention, { files: ['script.sh'] }).result;
      expect(await requestText(world, mention)).not.toContain('Body of');

      writeSkill(folder, 'newcomer');
      await thread.reloadSkills();
      for (const skill of ['tidy', 'newcomer', 'house-style']) {
        expect((await thread.send({ skill, arguments: 'the attic' }).result).status).toBe('completed');
        expect(JSON.stringify(world.model.requests.at(-1).body)).toContain(`Body of ${skill}`);
      }
      await thread.close();
      expect(await world.read('skills', { threadId: thread.id })).toMatchObject({ state: 'unavailable', data: [] });
    },
  );
}
