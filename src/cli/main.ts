// The program's entry point.

import { PROGRAM } from './commands/index.ts';
import { runCli } from './framework/index.ts';

// Setting the code, unlike process.exit(), lets a large write to a pipe finish.
process.exitCode = await runCli(PROGRAM, process.argv.slice(2));
