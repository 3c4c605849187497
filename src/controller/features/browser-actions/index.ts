// Browser actions: records what a host application's signed-in users ask for, so that the host acts on each at most once.
export { BrowserActions } from './browser-actions.ts';
