// victim.ts JSON: a controller, from the built package, that meets one fault. The package has no switches for that,
// so this counts the moments that matter from outside: each commit, each write to an agent and, on Node, each step of
// a plan's files. It prints one JSON line for each thing that the harness needs to know.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { Worker } from 'node:worker_threads';

const { options, echo, night, fault, at } = JSON.parse(process.argv[2]);
const WRITES =
  /^(admit|recordEvidence|changeCollaboration|dispatch|(prepare|complete)PlanWrite|beginRun|endRun|fanOut|prune[RA]|startWork|(change|finish)Job|addSchedule|takeDueTime|saveNotice)/;
const print = (value) => fs.writeSync(1, `${JSON.stringify(value)}\n`);
const processes = new Set();
let store;
let count = 0;

const FAULTS = {
  controller: () => process.kill(process.pid, 'SIGKILL'),
  worker: () => void store.terminate(),
  provider() {
    for (const { pid } of processes) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // It was being ended anyway.
      }
    }
  },
  // No write to a file succeeds after this, as on a full disk.
  disk: () => childProcess.spawnSync('prlimit', [`--pid=${process.pid}`, '--fsize=0']),
};

function point(name) {
  if (++count !== at) return;
  print({ faulted: name, victims: [...processes] });
  FAULTS[fault]?.();
}

const calls = new Map();
const { postMessage } = Worker.prototype;
Worker.prototype.postMessage = function (message, ...rest) {
  if (!store && message?.[0]?.name === 'beginRun') {
    store = this.prependListener('message', (replies) => {
      for (const { id, output } of replies) {
        const name = calls.get(id);
        calls.delete(id);
        if (WRITES.test(name) || output?.events?.length > 0) point(`committed ${name}`);
      }
    });
  }
  postMessage.call(this, message, ...rest);
  for (const { id, name } of this === store ? message : []) {
    calls.set(id, name);
    if (WRITES.test(name)) point(`committing ${name}`);
  }
};

if (!process.versions.bun) {
  for (const name of ['writeFileSync', 'linkSync', 'renameSync', 'unlinkSync']) {
    const real = fs[name];
    fs[name] = (path, ...rest) => {
      const value = real(path, ...rest);
      if (/\/\.[a-z]+\.(md|json)\.(draft|lock)$|hq\.lock$/.test(String(path)))
        point(`${name} ${String(path).split('/').at(-1)}`);
      return value;
    };
  }
  const { spawn } = childProcess;
  childProcess.spawn = (command, args, given) => {
    const child = spawn(command, args, given);
    if (echo || night || !given?.detached) return child;
    const entry = { pid: child.pid };
    const write = child.stdin.write.bind(child.stdin);
    processes.add(entry);
    child.on('exit', () => processes.delete(entry));
    child.stdin.write = (line) => {
      point('before a write to the CLI');
      const value = write(line);
      point('after a write to the CLI');
      return value;
    };
    return child;
  };
  syncBuiltinESMExports();
}

process.on('SIGXFSZ', () => {});
const { createAgentHq, isPreviousRuntimeStopped } = await import('jg-agent-hq');
const providerFactories = echo ? [(await import('./agent.ts')).echoAgent({ ...echo, point, processes })] : [];
const jobs = night && (await import('./jobs/night.ts')).prepareNight(night, print, point);
try {
  const hq = await createAgentHq({ ...options, providerFactories, ...jobs?.options, isPreviousRuntimeStopped });
  process.on('SIGTERM', () => {
    print({ pointCount: count });
    hq.close().catch(() => {});
  });
  print({ isReady: true, startCount: count });
  // A request that fails, as on a full disk, ends this controller. The next one is asked again.
  await jobs?.play(hq).catch((error) => print({ refusedBy: error.code ?? String(error) }));
  await (jobs ? hq.close() : hq.closed);
} catch (error) {
  print({ stoppedBy: error.code ?? String(error) });
}
process.exit(0);
