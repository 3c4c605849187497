import { isInside, isInsideAny } from '../../../shared/node/files.ts';

/** Maps each folder of worktrees to its workspace. A worktree lies outside its workspace, but counts as part of it. */
export class WorktreeFolders {
  readonly #workspaces = new Map<string, string>();

  add(folder: string, workspaceRoot: string): void {
    this.#workspaces.set(folder, workspaceRoot);
  }

  /** The given roots, plus the folders that hold the worktrees of workspaces inside those roots. */
  expand(roots: readonly string[]): string[] {
    const owned = [...this.#workspaces].filter(([, workspaceRoot]) => isInsideAny(roots, workspaceRoot));
    return [...roots, ...owned.map(([folder]) => folder)];
  }

  /** The workspace that a worktree's path belongs to. Any other path is returned as it is. */
  workspaceOf(path: string): string {
    return [...this.#workspaces].find(([folder]) => isInside(folder, path))?.[1] ?? path;
  }
}
