// Worktrees and checkpoints: gives a thread its own Git checkout, records each turn's files, and merges, undoes or removes
// that work.
export { Worktrees } from './worktrees.ts';
