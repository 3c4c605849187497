import { runCli } from './framework/run-cli.ts';

// Not process.exit(), which would cut a large write to a pipe short.
process.exitCode = await runCli(process.argv.slice(2));
