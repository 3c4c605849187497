import { realpath } from 'node:fs/promises';
import { basename, relative, resolve } from 'node:path';
import { invalidRequest } from '../contracts/errors.ts';
import type { IWorktree } from '../contracts/worktrees.ts';
import { isInside } from '../platform/files.ts';
import type { Git } from './git.ts';

/** A working tree, or the part of one that a thread works in. */
export interface ICheckout {
  /** At the top of the working tree. */
  git: Git;
  gitDirectory: string;
  pathspecs: string[];
}

/** `git` runs in the workspace. Our own state root is never part of it. */
export async function findCheckout(git: Git, stateRoot: string): Promise<ICheckout> {
  const workspace = git.directory;
  const found = await git.text(['rev-parse', '--show-toplevel']).catch((error: Error): never => {
    if (!/not a git repository|must be run in a work tree/.test(error.message)) throw error;
    throw invalidRequest(
      `${workspace} is in no Git checkout, which worktrees and checkpoints need. Run "git init" there.`,
    );
  });
  const top = await realpath(found);
  const pathspecs = [`:(literal)${relative(top, workspace) || '.'}`];
  if (isInside(workspace, stateRoot)) pathspecs.push(`:(exclude,literal)${relative(top, stateRoot)}`);
  return { git: git.with({}, top), gitDirectory: await git.text(['rev-parse', '--absolute-git-dir']), pathspecs };
}

/** `repository` runs in the checkout that the worktree was made from. */
export async function gitDirectoryOf(repository: Git, { path }: IWorktree): Promise<string> {
  const common = await repository.text(['rev-parse', '--git-common-dir']);
  return resolve(repository.directory, common, 'worktrees', basename(path));
}

/** The worktree's own `.git` file is not trusted: an agent could point it at settings that run its code outside its sandbox. */
export async function worktreeCheckout(repository: Git, worktree: IWorktree): Promise<ICheckout> {
  const gitDirectory = await gitDirectoryOf(repository, worktree);
  const git = repository.with({ GIT_DIR: gitDirectory, GIT_WORK_TREE: worktree.path }, worktree.path);
  return { git, gitDirectory, pathspecs: ['.'] };
}

/** Makes a commit that no branch has yet. It is the user's where Git knows who that is. */
export async function commitTree(git: Git, tree: string, parents: string[], message: string): Promise<string> {
  const { status } = await git.run(['var', 'GIT_COMMITTER_IDENT'], { answers: [128] });
  const identity = ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'jg-agent-hq'],
    [`GIT_${role}_EMAIL`, 'jg-agent-hq@localhost'],
  ]);
  const options = { input: `${message}\n`, env: status === 0 ? {} : Object.fromEntries(identity) };
  return git.text(['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])], options);
}

/** Gives HEAD itself when nothing is uncommitted, and otherwise a commit on top of it that no branch has. */
export async function commitWork(git: Git, tree: string, message: string): Promise<{ head: string; work: string }> {
  const [head = '', headTree] = (await git.text(['rev-parse', 'HEAD', 'HEAD^{tree}'])).split('\n');
  return { head, work: tree === headTree ? head : await commitTree(git, tree, [head], message) };
}
