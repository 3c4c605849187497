// A typed client for the hub's HTTP API, which the page and the connector share. It runs in a browser, and loads no zod.

export { createHubApi, type IHubApi, isReadRoute } from './api.ts';
