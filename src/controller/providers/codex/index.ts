// The Codex adapter. It runs threads, and reads history, through the JSON-RPC of `codex app-server`.
export { CODEX } from './cli.ts';
export { inspectCodex } from './diagnosis.ts';
export { codexFactory, type ICodexOptions } from './provider.ts';
