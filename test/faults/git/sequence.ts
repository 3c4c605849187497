// One seeded sequence of turns, a person's edits and commits, rebases, set-up, handoffs, undo, merge, removal, failing hooks and kills.
// The invariants, checked around every step of ours:
//  1. The target changes by exactly the diff that was shown.
//  2. Nothing that anyone wrote becomes unrecoverable without a confirmation that named it.
//  3. A refusal changes nothing.
//  4. `git push --mirror` carries nothing of ours but branches.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { git, shell, write } from '../../support/git.ts';
import { randomFrom } from '../random.ts';
import { blobOf, lostBetween, mirrored, observe, patched, patchedTree } from './observations.ts';

const PATHS = ['a.txt', 'b.txt', 'new.txt', 'dir/c.txt', 'dir/名 d.txt'];
const STEP_COUNT = 8;
const KILL_SHARE = 0.12;
/** About how many Git commands each step runs, so that a kill can fall on any of them. */
const COMMAND_COUNTS = { create: 26, turn: 20, merge: 50, undo: 20, remove: 14, handoff: 6, setup: 10 };
const AGENT_SCRIPTS = [
  'git add -A; git commit -qm Work --no-verify',
  'git add -A; git commit -qm Work --no-verify; git merge -q --no-edit --no-verify main || git merge --abort',
  'git add -A; git commit -qm Work --no-verify; git rebase -q main || git rebase --abort',
];

class Sequence {
  steps = [];
  #colleagues = [];
  #written = 0;
  #isHookFailing = false;
  #isRemoved = false;
  #hasSquashed = false;

  constructor(stage, seed, counts) {
    // Neighbouring seeds would otherwise begin alike.
    this.random = randomFrom(Number(Bun.hash.crc32(`sequence ${seed}`)));
    Object.assign(this, {
      stage,
      seed,
      counts,
      root: join(stage.projects, `p${seed}`),
      scratch: join(stage.root, 'scratch'),
    });
  }

  chance = (share) => this.random() < share;
  pick = (list) => list[Math.floor(this.random() * list.length)];
  /** No two writes are alike, so each can be followed by its content. */
  content = () => `written ${this.seed}.${++this.#written}\n`;
  observe = () => observe(this.root, this.worktree);

  note(name, detail = '') {
    this.steps.push(`${name} ${typeof detail === 'string' ? detail : JSON.stringify(detail)}`);
    this.counts[name] = (this.counts[name] ?? 0) + 1;
  }

  edits() {
    const paths = Array.from({ length: this.pick([1, 2, 3]) }, () => this.pick(PATHS));
    return Object.fromEntries(paths.map((path) => [path, this.chance(0.2) ? null : this.content()]));
  }

  /** Gives the receipt, or `killed`. */
  async attempt(step, command, id) {
    const when = this.pick(['before', 'after', 'after', 'during']);
    const at = 1 + Math.floor(this.random() * (when === 'during' ? 4 : COMMAND_COUNTS[step]));
    const outcome = await this.stage.underKill(this.chance(KILL_SHARE) && { when, at }, () =>
      this.stage.perform(command, id),
    );
    if (outcome !== 'killed') return outcome;
    this.note('kill', `${when} ${at}`);
    // Git tells the person to delete the lock that it left.
    rmSync(join(this.root, '.git/index.lock'), { force: true });
    return outcome;
  }

  async open() {
    const { state } = await this.stage.read('managed-thread', { threadId: this.threadId });
    if (state === 'idle') return;
    const receipt = await this.stage.perform({
      kind: 'thread-recover',
      threadId: this.threadId,
      operatorConfirmation: 'Test',
    });
    assert.equal(receipt.failure, null);
  }

  async begin() {
    mkdirSync(this.root);
    write(this.root, {
      '.gitignore': '*.out\n',
      '.worktreeinclude': 'secret.out\n',
      'a.txt': this.content(),
      'b.txt': this.content(),
      'dir/c.txt': this.content(),
    });
    shell(this.root, 'git init -qb main --template=; mkdir .git/hooks; git add -A; git commit -qm Start');
    this.secret = this.content();
    write(this.root, { 'creds.txt': this.secret, 'secret.out': this.secret });
    const hasWorktree = this.chance(0.75);
    const id = randomUUID();
    this.note('create', hasWorktree ? 'worktree' : 'checkpoints');
    const choice = hasWorktree ? { worktree: true } : { checkpoints: true };
    const command = { kind: 'thread-create', provider: 'fake', workspaceRoot: this.root, ...choice };
    await this.attempt('create', command, id);
    this.threadId = (await this.stage.perform(command, id)).threadId;
    if ((await this.stage.read('managed-thread', { threadId: this.threadId })).state === 'failed')
      this.threadId = (await this.stage.perform(command)).threadId;
    await this.open();
    this.worktree = (await this.stage.read('managed-thread', { threadId: this.threadId })).worktree?.path;
    this.place = this.worktree ?? this.root;
    if (this.worktree) assert.equal(git(this.worktree, 'status', '--porcelain'), '', 'A new worktree is not whole');
    this.checkSetUp();
  }

  checkSetUp() {
    if (!this.worktree) return;
    const { 'secret.out': copied, 'set-up.out': made } = this.observe().worktree;
    assert.deepEqual([copied, made], [this.secret, 'ready\n'], 'An agent started in a worktree that is not set up');
  }

  async setUp() {
    this.note('setup');
    const before = this.observe();
    await this.attempt('setup', { kind: 'worktree-setup', threadId: this.threadId });
    await this.open();
    assert.deepEqual(this.observe(), before, 'A second set-up changed something');
  }

  /** Whatever becomes of a handoff, exactly one thread has the name and the work. */
  async handOff() {
    const { stage, threadId } = this;
    this.note('handoff');
    await this.open();
    const { name } = await stage.read('managed-thread', { threadId });
    const [before, diff] = [this.observe(), await stage.read('turn-diff', { threadId })];
    await this.attempt('handoff', { kind: 'thread-handoff', threadId, provider: 'fake' });
    this.threadId = (await stage.read('managed-thread-name', { name })).id;
    await this.open();
    assert.deepEqual(this.observe(), before, 'A handoff changed something');
    assert.deepEqual(
      (await stage.read('turn-diff', { threadId: this.threadId })).files,
      diff.files,
      'The diff did not follow',
    );
    const owners = (await stage.read('worktrees')).data.filter(({ path }) => path === this.worktree);
    assert.deepEqual(
      owners.map((each) => each.threadId),
      this.worktree ? [this.threadId] : [],
    );
  }

  async turn() {
    const files = { ...this.edits(), ...(this.chance(0.15) && { 'result.out': this.content() }) };
    // What the agent does not report stands for a person's edit during the turn.
    const reported = Object.keys(files).filter(() => this.chance(0.8));
    const script = this.worktree && this.chance(0.4) ? this.pick(AGENT_SCRIPTS) : undefined;
    this.note('turn', { files, reported, script });
    await this.open();
    const text = JSON.stringify({ files, reported, script });
    await this.attempt('turn', { kind: 'message', threadId: this.threadId, input: { kind: 'text', text } });
  }

  edit() {
    const place = this.pick([this.root, this.place]);
    const files = this.edits();
    this.note('edit', { inCheckout: place === this.root, files });
    write(place, files);
  }

  commit() {
    const path = `colleague-${this.#colleagues.length}.txt`;
    this.#colleagues.push(path);
    write(this.root, { [path]: this.content() });
    const paths = this.chance(0.4) ? "-A -- . ':!creds.txt'" : path;
    this.note('commit', paths);
    shell(this.root, `git add ${paths}; git commit -qm Colleague --no-verify`);
  }

  /** The person rewrites the last commit of main, and Git drops whatever no branch needs. */
  rewrite() {
    this.note('rewrite');
    shell(
      this.root,
      `git commit -q --amend --only --allow-empty --no-verify -m 'Reworded ${this.steps.length}'; git prune --expire=now`,
    );
  }

  hook() {
    this.#isHookFailing = !this.#isHookFailing;
    this.note('hook', this.#isHookFailing ? 'fails' : 'passes');
    for (const name of ['pre-commit', 'pre-merge-commit', 'post-checkout'])
      writeFileSync(join(this.root, '.git/hooks', name), `#!/bin/sh\nexit ${Number(this.#isHookFailing)}\n`, {
        mode: 0o755,
      });
  }

  /** Shows a preview, perhaps lets the person change something, and acts. Checks what holds for all three changes. */
  async change(step, kind, fields, previewFields = fields) {
    const { stage, threadId } = this;
    const untouched = this.observe();
    const preview = await stage.read(`${kind}-preview`, { threadId, ...previewFields }).catch((error) => {
      assert.equal(error.kind, 'state-conflict', error.message);
      return null;
    });
    const isStale = preview !== null && this.chance(0.2);
    if (isStale) this[this.pick(['edit', 'commit'])]();
    const before = isStale ? this.observe() : untouched;
    const expectedDigest = isStale || this.chance(0.7) ? preview?.digest : undefined;
    this.note(step, { ...fields, isNamed: expectedDigest !== undefined });
    // Git finds a locked branch only after it has written the merge's files.
    const lock = join(this.root, '.git/refs/heads/main.lock');
    if (step === 'merge' && this.chance(0.2)) {
      this.note('lock');
      writeFileSync(lock, '');
    }
    const outcome = await this.attempt(step, { kind, threadId, ...fields, expectedDigest });
    rmSync(lock, { force: true });
    const after = this.observe();
    const isRefused = outcome.delivery === 'failed';
    const isDone = outcome.delivery === 'acknowledged';
    assert(isRefused || isDone || outcome === 'killed', `Uncertain with no kill: ${outcome.failure?.message}`);
    if (isRefused) {
      this.note('refusal', outcome.failure.message);
      const isFailedCheck = fields.check?.endsWith('false') && outcome.failure.code === 'JG_AGENT_HQ_COMMAND_FAILED';
      if (!isFailedCheck) assert.equal(outcome.failure.kind, 'state-conflict', outcome.failure.message);
      assert.deepEqual(after, before, 'A refusal changed something');
      if (!isStale) assert.notEqual(outcome.failure.reason, 'changed', 'A preview that still held was called stale');
    }
    if (isDone) {
      this.note(`${step} done`);
      assert(preview, 'What had no preview was done');
      assert.equal(
        (await stage.read('files-change', { actionId: outcome.id })).digest,
        preview.digest,
        'Something else was reported',
      );
    }
    if (step !== 'merge') assert.equal(after.main, before.main, 'The target moved');
    return {
      preview,
      before,
      after,
      isDone,
      isConfirmed: expectedDigest !== undefined,
      lost: lostBetween(before, after),
    };
  }

  async merge() {
    const squash = this.chance(0.3) || undefined;
    // The check runs Git, so that a kill can fall inside it.
    const check = this.pick([undefined, undefined, 'git status && test -f set-up.out', 'git status && false']);
    const { files: inDiff } = await this.stage.read('turn-diff', { threadId: this.threadId });
    const { preview, before, after, isDone, lost } = await this.change(
      'merge',
      'worktree-merge',
      { squash, check },
      { squash },
    );
    assert.deepEqual(inDiff, preview.files, 'The diff is not what the merge does');
    assert.deepEqual(lost, [], 'A merge lost something');
    assert.deepEqual(after.worktree, before.worktree, "A merge changed the worktree's files");
    assert(!check?.endsWith('false') || after.main === before.main, 'A merge passed a failing check');
    if (!isDone && after.main === before.main) return;
    this.#hasSquashed ||= squash;
    const [tree, ...names] = shell(this.root, 'git rev-parse main^{tree}; git ls-tree --name-only main').split('\n');
    assert.equal(
      tree,
      patchedTree(this.root, this.scratch, before.main, preview.files),
      'The target changed by another diff',
    );
    assert.deepEqual(
      this.#colleagues.filter((path) => !names.includes(path)),
      [],
      "A colleague's commit was reverted",
    );
    assert(!this.#isHookFailing || after.main === before.main, 'A commit passed a failing hook');
  }

  async undo() {
    const fields = { unattributed: this.pick([undefined, undefined, 'keep', 'undo']) };
    const { preview, before, after, isDone, isConfirmed, lost } = await this.change('undo', 'thread-undo', fields);
    const side = this.worktree ? 'worktree' : 'checkout';
    if (isDone)
      assert.deepEqual(
        after[side],
        patched(this.scratch, before[side], preview.files),
        'The undo was not the one shown',
      );
    if (this.worktree) assert.deepEqual(after.checkout, before.checkout, 'An undo reached the checkout');
    for (const [path, blob] of lost) {
      assert(
        preview.files.some((file) => file.path === path || file.oldPath === path),
        `${path} went unnamed`,
      );
      assert(
        isConfirmed || fields.unattributed === 'undo' || !preview.unattributed.includes(path),
        `${path} went unasked`,
      );
      git(preview.gitDirectory, 'cat-file', '-e', blob);
    }
  }

  async remove() {
    const force = this.chance(0.3) || undefined;
    await this.stage.perform({ kind: 'thread-close', threadId: this.threadId });
    const { preview, before, after, isDone, lost } = await this.change('remove', 'worktree-remove', { force }, {});
    assert.deepEqual(after.checkout, before.checkout, 'A removal reached the checkout');
    const named = [...preview.uncommitted, ...preview.ignored];
    // A squash is asked for in order to drop the earlier versions of a file, and set-up can make its own file again.
    const isExpendable = (path) => path === 'set-up.out' || (this.#hasSquashed && path.startsWith('committed:'));
    for (const [path] of lost.filter(([each]) => !isExpendable(each)))
      assert(force && (named.includes(path) || preview.commits.length > 0), `${path} was lost unnamed`);
    this.#isRemoved = isDone || !existsSync(this.worktree);
    if (this.#isRemoved && !isDone) {
      const again = await this.stage.perform({ kind: 'worktree-remove', threadId: this.threadId, force });
      assert.equal(again.failure, null, 'A removal that was cut off cannot be finished');
    }
  }

  /** The worktree's folder is deleted while all of its work is on its branch, and a resume makes it again. */
  async remake() {
    if (git(this.worktree, 'status', '--porcelain', '--ignored') !== '!! secret.out\n!! set-up.out') return;
    this.note('remake');
    const before = this.observe();
    await this.stage.perform({ kind: 'thread-close', threadId: this.threadId });
    rmSync(this.worktree, { recursive: true });
    await this.attempt('create', { kind: 'thread-resume', threadId: this.threadId, operatorConfirmation: 'Test' });
    await this.open();
    assert.deepEqual(this.observe(), before, 'The worktree came back different');
  }

  async run() {
    await this.begin();
    const everywhere = ['turn', 'turn', 'turn', 'undo', 'undo', 'edit', 'commit', 'commit', 'rewrite', 'handOff'];
    const choices = [
      ...everywhere,
      ...(this.worktree ? ['merge', 'merge', 'merge', 'hook', 'remake', 'remove', 'setUp'] : []),
    ];
    await this.turn();
    for (let step = 1; step < STEP_COUNT && !this.#isRemoved; step++) await this[this.pick(choices)]();
    const { refs, objects } = mirrored(this.root, this.scratch);
    assert.deepEqual(
      refs.filter((ref) => !ref.startsWith('refs/heads/')),
      [],
      'A push carries more than branches',
    );
    assert(!objects.includes(blobOf(this.secret)), 'A push carries an untracked file');
    await this.stage.perform({ kind: 'thread-close', threadId: this.threadId });
    for (const folder of [this.root, this.place]) rmSync(folder, { recursive: true, force: true });
  }
}

/** Gives what went wrong, or undefined. It adds its steps to `counts`. */
export async function runSequence(stage, seed, counts) {
  const sequence = new Sequence(stage, seed, counts);
  return sequence.run().catch((error) => ({ seed, steps: sequence.steps.join('\n'), error: error.stack }));
}
