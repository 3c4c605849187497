// `service install`, `uninstall` and `wake`.

import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { statePaths } from '../../../controller/client/index.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { ownCommand } from '../../../shared/node/build.ts';
import { unlessMissing, writePrivateFile } from '../../../shared/node/files.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import type { IInvocation } from '../../framework/index.ts';
import { printResult } from '../../framework/index.ts';
import { withClient } from '../common/index.ts';
import type { IService } from './service-files.ts';
import { serviceFor } from './service-files.ts';

/** The variables that say where things are. A job's own environment is stored with the job, and never in the service's files. */
const PLACE_VARIABLES = /^(PATH|HOME|CLAUDE_CONFIG_DIR|CODEX_HOME|XDG_(CONFIG|DATA|STATE|CACHE)_HOME)$/;

function serviceOf(invocation: IInvocation): IService {
  const location = invocation.location();
  const { stateRoot, isStateRootChosen, env } = location;
  const project = location.allowedRoot();
  const home = env.HOME ?? homedir();
  return serviceFor(process.platform, {
    name: `jg-agent-hq-${basename(project)
      .replace(/[^A-Za-z\d]+/g, '-')
      .slice(0, 32)}-${sha256(stateRoot).slice(0, 8)}`,
    command: [
      ...ownCommand(),
      'service',
      'wake',
      '--workspace-root',
      project,
      ...(isStateRootChosen ? ['--state-root', stateRoot] : []),
    ],
    env: Object.fromEntries(
      Object.entries(env).flatMap(([name, value]) => (value && PLACE_VARIABLES.test(name) ? [[name, value]] : [])),
    ),
    home,
    configHome: env.XDG_CONFIG_HOME || join(home, '.config'),
    uid: process.getuid?.() ?? 0,
  });
}

/** Returns why the command failed, or null. */
function manage([program = '', ...args]: string[]): string | null {
  const { status, error, stderr } = spawnSync(program, args, {
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
    timeout: 30_000,
  });
  return status === 0 ? null : `${program} failed: ${error?.message ?? stderr.trim()}`;
}

function removeFiles(invocation: IInvocation, { files }: IService): void {
  for (const path of [...files.map((file) => file.path), statePaths(invocation.location().stateRoot).service])
    rmSync(path, { force: true });
}

export async function install(invocation: IInvocation<{ dryRun: boolean }>): Promise<undefined> {
  const service = serviceOf(invocation);
  const { files, start, stop, remark } = service;
  if (invocation.values.dryRun)
    return printResult(invocation, 'service', { files }, () =>
      files.map(({ path, text }) => `# ${path}\n${text}`).join('\n'),
    );
  await withClient(invocation, (hq) => hq.schedules.list());
  manage(stop);
  for (const { path, text } of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  const problem = start.reduce<string | null>((earlier, command) => earlier ?? manage(command), null);
  if (problem) {
    removeFiles(invocation, service);
    throw new HqError(
      'JG_AGENT_HQ_COMMAND_FAILED',
      `No service was installed. ${problem}\nAny other scheduler will do, if it runs "jg-agent-hq service wake" in the project every minute.`,
    );
  }
  const paths = files.map(({ path }) => path);
  writePrivateFile(statePaths(invocation.location().stateRoot).service, `${paths.join('\n')}\n`);
  return printResult(invocation, 'service', { files }, () => `Installed ${paths.join(' and ')}.\n${remark}`);
}

export async function uninstall(invocation: IInvocation): Promise<undefined> {
  const service = serviceOf(invocation);
  manage(service.stop);
  removeFiles(invocation, service);
  return printResult(invocation, 'service', { files: [] }, () => 'This project has no service now.');
}

export async function wake(invocation: IInvocation): Promise<undefined> {
  if (invocation.roots.workspaceRoot) process.chdir(invocation.roots.workspaceRoot);
  const due = unlessMissing(() => readFileSync(statePaths(invocation.location().stateRoot).due, 'utf8'));
  if (due !== null && Number(due) <= Date.now()) await withClient(invocation, (hq) => hq.schedules.list());
}
