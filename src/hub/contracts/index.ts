// The hub's wire contract: every route with its input and result schemas, the error codes and the limits.
//
// Importing a value from this file loads zod. Code that runs in the page therefore takes only types from here, and
// takes values from errors.ts, limits.ts and event-types.ts, which have no dependencies.

export * from './accounts.ts';
export * from './agents.ts';
export * from './conversations.ts';
export * from './errors.ts';
export * from './event-types.ts';
export * from './events.ts';
export * from './fields.ts';
export * from './limits.ts';
export * from './projects.ts';
export * from './route.ts';
export * from './routes.ts';
export * from './socket.ts';
