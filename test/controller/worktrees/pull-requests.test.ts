import { expect, test } from 'bun:test';
import { commit, git, hook, initRepository, write } from '../../support/git.ts';
import { serveGitHub } from '../../support/github.ts';
import { createWorld, say } from '../../support/world.ts';

test.each(['executable', 'Node'])(
  'the work is pushed over HTTP, and the real gh opens one pull request, on %s',
  async (form) => {
    await using world = await createWorld({ form });
    const root = world.workspaceRoot;
    initRepository(root, { '.gitignore': '.env\n', '.worktreeinclude': '.env\n' });
    write(root, { '.env': 'DB="postgres-7731-phrase"\n' });
    await using hub = serveGitHub(world);
    await world.serve();
    const thread = await world.hq.threads.create({ provider: 'claude', name: 'job', worktree: true });
    const { path } = (await thread.read()).worktree;
    const turn = (prompt, answer, files) => {
      world.model.on(prompt, [say(answer)]);
      write(path, files);
      return thread.send(prompt).result;
    };
    const pr = (...flags) => world.cli(['worktree', 'pr', 'job', ...flags]);
    const pushed = () => git(hub.bare, 'log', '--format=%s', 'main..hq/job');
    expect((await pr()).error.message).toContain('has nothing that main lacks');

    await turn('please fix the $(csv) export. It drops a row.', 'I kept the last row, and used postgres-7731-phrase.', {
      'a.txt': 'a\n',
    });
    hook(root, 'pre-push', 'echo Not today; exit 1');
    expect([(await pr()).status, hub.pulls]).toEqual([1, []]);
    write(root, { '.git/hooks/pre-push': null });
    hub.losesNextAnswer = true;
    expect((await pr('--draft')).status).toBe(4);
    expect((await pr()).result).toMatchObject({ number: 1, isNew: false });
    const title = 'Fix the $(csv) export';
    expect([hub.pulls, pushed()]).toMatchObject([
      [{ title, body: 'I kept the last row, and used [redacted].', head: 'team:hq/job', base: 'main', draft: true }],
      title,
    ]);

    hub.pulls[0].title = 'Edited on GitHub';
    await turn('Add a test for it. Keep it short.', 'Added.', { 'b.txt': 'b\n' });
    await pr();
    expect([hub.pulls, pushed()]).toMatchObject([
      [{ title: 'Edited on GitHub', body: 'Added.\n\nAlso asked:\n- Add a test for it' }],
      expect.stringMatching(/^Add a test for it.*\nFix/),
    ]);
    git(path, 'commit', '-q', '--amend', '-m', 'Amended');
    expect([(await pr()).status, pushed()]).toEqual([0, `Amended\n${title}`]);

    git(
      hub.bare,
      'update-ref',
      'refs/heads/hq/job',
      git(hub.bare, 'commit-tree', '-p', 'hq/job', '-m', 'By a colleague', 'hq/job^{tree}'),
    );
    commit(path, { 'c.txt': 'c\n' });
    expect([(await pr()).status, pushed()]).toEqual([1, expect.stringMatching(/^By a colleague/)]);
    hub.pulls[0].state = 'closed';
    expect([(await pr()).error.message, hub.pulls.length]).toEqual([expect.stringContaining('was closed'), 1]);
    hub.pulls[0].state = 'open';
    git(path, 'add', '-f', '.env');
    commit(path, {});
    expect((await pr()).error.message).toContain('holds .env');
  },
);
