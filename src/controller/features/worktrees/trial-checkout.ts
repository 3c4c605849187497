import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { commonDirectoryOf, type ICheckout } from './checkout.ts';
import type { Git } from './git.ts';

/** The entries of a `.git` folder that hold refs, objects or the state of one checkout. */
const UNSHARED_ENTRY = /^(refs|packed-refs|reftable|logs|objects|worktrees|index|[A-Z_]+)$|\.(lock|pid)$/;

export interface ITrialSource {
  /** Runs Git in the person's checkout. */
  repository: Git;
  checkout: ICheckout;
  scratch: string;
}

/** A checkout that is thrown away, in which hooks and checks run without touching anybody's own files or refs. */
export class TrialCheckout implements AsyncDisposable {
  readonly git: Git;
  readonly gitDirectory: string;
  isMade = false;
  readonly #source: ITrialSource;
  readonly #folder: string;
  readonly #commonDirectory: string;

  constructor(source: ITrialSource) {
    this.#source = source;
    this.#folder = join(source.scratch, randomUUID());
    this.gitDirectory = join(this.#folder, 'git');
    this.#commonDirectory = join(this.#folder, 'common');
    this.git = source.repository.at(join(this.#folder, 'files'));
  }

  /** Leaves the checkout as it would be just before `git commit` on `branch`. */
  async stage(tree: string, [first, ...merged]: string[], branch: string): Promise<void> {
    if (!this.isMade) await this.#makeRepository();
    this.isMade = true;
    const ref = `refs/heads/${first ? branch : 'jg-agent-hq-unborn'}`;
    for (const folder of [this.#commonDirectory, this.gitDirectory])
      writeFileSync(join(folder, 'HEAD'), `ref: ${ref}\n`);
    if (first) {
      mkdirSync(dirname(join(this.#commonDirectory, ref)), { recursive: true });
      writeFileSync(join(this.#commonDirectory, ref), `${first}\n`);
    }
    const mergeHead = join(this.gitDirectory, 'MERGE_HEAD');
    if (merged.length > 0) writeFileSync(mergeHead, `${merged.join('\n')}\n`);
    else rmSync(mergeHead, { force: true });
    await this.git.run(['read-tree', '--reset', '-u', '--no-sparse-checkout', '--no-recurse-submodules', tree]);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return rm(this.#folder, { recursive: true, force: true });
  }

  /**
   * Makes a worktree of a stand-in for the repository. The stand-in shares its settings and borrows its objects, but has
   * its own copy of the refs, so a branch can point at any commit's parent and no hook can move a real one.
   */
  async #makeRepository(): Promise<void> {
    const real = commonDirectoryOf(this.#source.checkout);
    const common = this.#commonDirectory;
    for (const folder of [this.gitDirectory, this.git.directory, join(common, 'refs'), join(common, 'objects/info')])
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(real).filter((each) => !UNSHARED_ENTRY.test(each)))
      symlinkSync(join(real, name), join(common, name));
    writeFileSync(join(common, 'objects/info/alternates'), `${join(real, 'objects')}\n`);
    const refs = await this.#source.repository.run(['for-each-ref', '--format=%(objectname) %(refname)']);
    writeFileSync(join(common, 'packed-refs'), refs.stdout);
    writeFileSync(join(this.gitDirectory, 'commondir'), `${common}\n`);
    writeFileSync(join(this.git.directory, '.git'), `gitdir: ${this.gitDirectory}\n`);
    shareFilterKeys(real, this.gitDirectory);
  }
}

/** git-crypt looks for its keys in a worktree's own Git directory. A link, unlike a copy, ends with `git-crypt lock`. */
export function shareFilterKeys(commonDirectory: string, gitDirectory: string): void {
  if (existsSync(join(commonDirectory, 'git-crypt')))
    symlinkSync(relative(gitDirectory, join(commonDirectory, 'git-crypt')), join(gitDirectory, 'git-crypt'));
}
