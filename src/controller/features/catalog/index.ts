// The catalog: reads a provider's models, settings, skills, MCP servers, account and quotas. It stores nothing.
export { createCatalog } from './handlers.ts';
