// Retention: prunes the journal and old results, so that a state root does not grow without bound.
export { Retention } from './retention.ts';
