// Jobs: prompts with a goal and limits, which the controller carries through by itself, alone or in batches.

export { Jobs } from './jobs.ts';
