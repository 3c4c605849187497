export const WORKTREE_TABLES: readonly string[] = [];
