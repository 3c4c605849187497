// Uploads: keeps files that were sent over HTTP for a week, so that an input can attach them.
export { Uploads } from './uploads.ts';
