// Runs a real Codex, and answers some requests as an overloaded one would: node overload.ts FILE CLI ARGUMENTS...
// FILE holds JSON: for each method, the error messages with which its next requests are refused. Each is used once.
import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [file, cli, ...args] = process.argv.slice(2);
const child = spawn(cli, args, { stdio: ['pipe', 'pipe', 'inherit'] });
createInterface({ input: child.stdout }).on('line', console.log);
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const refusals = JSON.parse(readFileSync(file, 'utf8'));
  const message = refusals[method]?.shift();
  if (message === undefined) child.stdin.write(`${line}\n`);
  else {
    writeFileSync(file, JSON.stringify(refusals));
    console.log(JSON.stringify({ id, error: { code: -32001, message } }));
  }
}
child.stdin.end();
