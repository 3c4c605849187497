// Runs a real CLI, and from the first line that has MARKER sends its output to a file instead of on:
// node withhold.ts FILE MARKER CLI ARGUMENTS...
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [file, marker, cli, ...args] = process.argv.slice(2);
const child = spawn(cli, args, { stdio: ['inherit', 'pipe', 'inherit'] });
let isWithheld = false;
for await (const line of createInterface({ input: child.stdout })) {
  // Claude Code also writes a result when it finds nothing to resume.
  isWithheld ||= line.includes(marker) && !line.includes('startup_failure');
  // Claude Code runs no tool until its hook has been answered.
  if (isWithheld && !line.includes('"hook_callback"')) appendFileSync(file, `${line}\n`);
  else console.log(line);
}
