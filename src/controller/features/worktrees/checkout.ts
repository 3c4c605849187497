import { realpath } from 'node:fs/promises';
import { basename, relative, resolve } from 'node:path';
import { invalidRequest } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { isInside } from '../../../shared/node/files.ts';
import type { ICommitSummary, IWorktree } from '../../contracts/worktrees/worktrees.ts';
import type { Git } from './git.ts';
import { findPrivatePaths } from './private-files.ts';

/** A working tree, or the part of one that a thread works in. */
export interface ICheckout {
  /** Runs Git at the top of the working tree. */
  git: Git;
  gitDirectory: string;
  /** `sha1` or `sha256`. */
  objectFormat: string;
  pathspecs: string[];
  /** The files and folders that must enter no diff, checkpoint or commit, encoded as by `Git.fields`. */
  privatePaths: ReadonlySet<string>;
}

/** Finds the checkout of the workspace in which `git` runs. Its pathspecs exclude our own state root. */
export async function findCheckout(git: Git, stateRoot: string): Promise<ICheckout> {
  const workspace = git.directory;
  const asked = ['rev-parse', '--show-object-format', '--absolute-git-dir', '--show-toplevel'];
  const [objectFormat = '', gitDirectory = '', found = ''] = await git.lines(asked).catch((error: Error): never => {
    if (!/not a git repository|must be run in a work tree/.test(error.message)) throw error;
    throw invalidRequest(
      `${workspace} is in no Git checkout, which worktrees and checkpoints need. Run "git init" there.`,
    );
  });
  const top = await realpath(found);
  const pathspecs = [`:(literal)${relative(top, workspace) || '.'}`];
  if (isInside(workspace, stateRoot)) pathspecs.push(`:(exclude,literal)${relative(top, stateRoot)}`);
  return { git: git.with({}, top), gitDirectory, objectFormat, pathspecs, privatePaths: new Set() };
}

/**
 * `repository` runs in the checkout that the worktree was made from. The worktree's own `.git` file is not trusted: an
 * agent could point it at settings that run its code outside its sandbox.
 */
export async function worktreeCheckout(
  repository: Git,
  { path, baseBranch }: Pick<IWorktree, 'path' | 'baseBranch'>,
): Promise<ICheckout> {
  const [objectFormat = '', common = ''] = await repository.lines([
    'rev-parse',
    '--show-object-format',
    '--git-common-dir',
  ]);
  const gitDirectory = resolve(repository.directory, common, 'worktrees', basename(path));
  const git = repository.with({ GIT_DIR: gitDirectory, GIT_WORK_TREE: path }, path);
  return {
    git,
    gitDirectory,
    objectFormat,
    pathspecs: ['.'],
    privatePaths: await findPrivatePaths(repository, gitDirectory, baseBranch),
  };
}

/** The `.git` folder that a worktree shares with the checkout that it was made from. */
export function commonDirectoryOf({ gitDirectory }: Pick<ICheckout, 'gitDirectory'>): string {
  return resolve(gitDirectory, '../..');
}

const OWN_IDENTITY: IEnvironment = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'jg-agent-hq'],
    [`GIT_${role}_EMAIL`, 'jg-agent-hq@localhost'],
  ]),
);

/** The environment variables that give Git an identity to commit with. Empty if the user has configured one. */
export async function identityFor(git: Git): Promise<IEnvironment> {
  return (await git.run(['var', 'GIT_COMMITTER_IDENT'], { answers: [128] })).status === 0 ? {} : OWN_IDENTITY;
}

/** Creates an unsigned commit on no branch. No hook runs, so a merge later checks it like an agent's commit. */
export function draftCommit(
  git: Git,
  tree: string,
  parents: string | string[],
  message: string,
  env: IEnvironment = OWN_IDENTITY,
): Promise<string> {
  return git.text(['commit-tree', tree, ...[parents].flat().flatMap((each) => ['-p', each])], {
    input: `${message}\n`,
    env,
  });
}

export async function currentBranch(git: Git): Promise<string | null> {
  return (await git.textOrNull(['symbolic-ref', '-q', 'HEAD']))?.replace(/^refs\/heads\//, '') ?? null;
}

export function commitOf(git: Git, revision: string): Promise<string | null> {
  return git.textOrNull(['rev-parse', '-q', '--verify', `${revision}^{commit}`]);
}

/** Lists the commits that `git rev-list` finds with these arguments, newest first. Missing revisions are ignored. */
export async function listCommits(git: Git, revisions: readonly string[]): Promise<ICommitSummary[]> {
  const format = ['--no-commit-header', '--encoding=UTF-8', '--format=%H%x00%an%x00%s'];
  const lines = await git.lines(['rev-list', '--ignore-missing', '--topo-order', ...format, ...revisions, '--']);
  return lines.map((line): ICommitSummary => {
    const [id = '', author = '', subject = ''] = line.split('\0');
    return { id, author, subject };
  });
}
