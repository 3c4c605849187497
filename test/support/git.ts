import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { fakeWorld } from './fake-provider.ts';

/** Git would otherwise start its maintenance, in a process of its own, after each commit. */
const SETTINGS = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'maintenance.auto=false'];

export function git(cwd, ...args) {
  return execFileSync('git', [...SETTINGS, ...args], { cwd, env: { PATH: '/usr/bin:/bin' }, stdio: 'pipe' })
    .toString()
    .trimEnd();
}

/** Null deletes a file. */
export function write(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(directory, name);
    rmSync(path, { force: true, recursive: true });
    if (content === null) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}

export function commit(directory, files) {
  write(directory, files);
  git(directory, 'add', '-A');
  git(directory, 'commit', '-qm', 'Change');
}

export function initRepository(directory, files = { 'a.txt': 'one\n' }) {
  git(directory, 'init', '-qb', 'main');
  commit(directory, files);
}

/** Every file but Git's own, with its content and whether it can be run. */
export function filesOf(directory) {
  const entries = readdirSync(directory, { recursive: true })
    .filter((name) => !/^\.git(\/|$)/.test(name))
    .map((name) => [name, lstatSync(join(directory, name))])
    .filter(([, stats]) => !stats.isDirectory());
  const read = (path, stats) => (stats.isSymbolicLink() ? `-> ${readlinkSync(path)}` : readFileSync(path, 'latin1'));
  return Object.fromEntries(
    entries.map(([name, stats]) => [
      name,
      read(join(directory, name), stats) + (stats.isFile() && stats.mode & 0o100 ? '*' : ''),
    ]),
  );
}

/** All that the owner of a checkout would notice. */
export function stateOf(directory) {
  return {
    files: filesOf(directory),
    index: readFileSync(join(directory, '.git/index'), 'latin1'),
    refs: ['symbolic-ref HEAD', 'rev-parse HEAD', 'stash list'].map((line) => git(directory, ...line.split(' '))),
  };
}

/** A fake world in a repository. `turn` changes files as an agent would. */
export async function gitWorld(files, options) {
  const world = await fakeWorld(options);
  initRepository(world.workspaceRoot, files);
  world.newThread = async (more = { worktree: true }) => {
    const thread = await world.hq.threads.create({ provider: 'fake', ...more });
    const { worktree, workspaceRoot } = await thread.read();
    return Object.assign(thread, { path: worktree?.workingDirectory ?? workspaceRoot });
  };
  /** Of a function's changes, the agent's CLI reports those that `reported` names. */
  world.turn = async (thread, change, reported = typeof change === 'function' ? [] : Object.keys(change)) => {
    const text = crypto.randomUUID();
    const sent = thread.send(text);
    const turn = await world.fake.turn(text);
    if (typeof change === 'function') await change(sent);
    else write(thread.path, change);
    const files = reported.map((path) => ({ path, added: 1, removed: 0 }));
    turn.session.events.item({
      id: text,
      turnId: turn.turnId,
      kind: 'file-change',
      text: '',
      files,
      outcome: 'succeeded',
    });
    turn.complete();
    const { actionId, turnId } = await sent.result;
    return { actionId, turnId };
  };
  return world;
}

export function shell(cwd, script) {
  const who = ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Test'],
    [`GIT_${role}_EMAIL`, 'test@example.com'],
  ]);
  const env = { PATH: '/usr/bin:/bin', ...Object.fromEntries(who) };
  return execFileSync('sh', ['-ec', script], { cwd, env, stdio: 'pipe' }).toString().trimEnd();
}

/** A `gitWorld` whose hooks and filters can run the system's tools. */
export async function toolWorld(files?: Record<string, string>, variables: Record<string, string> = {}) {
  const world = await gitWorld(files);
  await world.runtime.close();
  await world.start({ env: { HOME: world.root, PATH: '/usr/bin:/bin', ...variables } });
  return world;
}

export function hook(root: string, name: string, script: string, folder: string = '.git/hooks'): void {
  write(root, { [`${folder}/${name}`]: `${script}\n` });
  chmodSync(join(root, folder, name), 0o755);
}
