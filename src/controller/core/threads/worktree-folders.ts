import { isInside, isInsideAny } from '../../../shared/node/files.ts';

/** A worktree lies outside its workspace, and belongs to it all the same. This knows which belongs to which. */
export class WorktreeFolders {
  readonly #workspaces = new Map<string, string>();

  add(folder: string, workspaceRoot: string): void {
    this.#workspaces.set(folder, workspaceRoot);
  }

  /** The roots, and the folders that hold the worktrees of the workspaces in them. */
  expand(roots: readonly string[]): string[] {
    const owned = [...this.#workspaces].filter(([, workspaceRoot]) => isInsideAny(roots, workspaceRoot));
    return [...roots, ...owned.map(([folder]) => folder)];
  }

  /** A path that is in no worktree is its own workspace. */
  workspaceOf(path: string): string {
    return [...this.#workspaces].find(([folder]) => isInside(folder, path))?.[1] ?? path;
  }
}
