// What the command line needs to find a plan's folder. Every plan command loads it, so it must not load the plans feature.
export { findMisnamed, listFolder } from '../system/plan-file-names.ts';
