// The Claude Code adapter. It runs one `claude` process for each thread over stream-json, and reads history from the
// CLI's transcript files.
export { CLAUDE } from './cli.ts';
export { inspectClaude } from './diagnosis.ts';
export { claudeFactory, type IClaudeOptions } from './provider.ts';
