// For finding an ID in a project whose controller is stopped.
export { hasStoredId } from '../runtime/stored-ids.ts';
