// What `doctor` needs to check the agent CLIs, Git and the disk without a controller.
export { checkGit, type IGitCheck } from '../features/worktrees/index.ts';
export { diagnoseProviders, type IBuiltInDiagnosis } from '../providers/built-in.ts';
export { checkStorage } from '../runtime/storage-check.ts';
export { type ISpawnOptions, spawnOwned } from '../system/owned-process.ts';
export { inProject } from '../system/project-directory.ts';
