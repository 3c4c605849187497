// A typed client for the hub's HTTP API, which the page and the connector share. It runs in a browser, and loads no zod.

export type { IHubApi } from './api.ts';
export { createHubApi, isReadRoute } from './api.ts';
