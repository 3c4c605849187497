// Proposes a project's configuration file from the files in its folder.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../../../shared/node/files.ts';

/** For each kind of project, the files that reveal its tool, most specific first, and the command that installs its dependencies. */
const INSTALLERS: readonly Record<string, string>[] = [
  {
    'pnpm-lock.yaml': 'pnpm install --frozen-lockfile',
    'bun.lock': 'bun install --frozen-lockfile',
    'bun.lockb': 'bun install --frozen-lockfile',
    '.yarnrc.yml': 'yarn install --immutable',
    'yarn.lock': 'yarn install --frozen-lockfile',
    'package-lock.json': 'npm ci',
    'package.json': 'npm install --no-package-lock',
  },
  {
    'uv.lock': 'uv sync --frozen',
    'poetry.lock': 'poetry install',
    'Pipfile.lock': 'pipenv sync --dev',
    'requirements.txt': 'python3 -m venv .venv && .venv/bin/pip install -r requirements.txt',
  },
  { Gemfile: 'bundle install' },
  { 'composer.json': 'composer install' },
  { 'go.mod': 'go mod download' },
  { 'Cargo.toml': 'cargo fetch' },
  { 'mix.exs': 'mix deps.get' },
];

const LOCAL_FILES = [
  '.env',
  '.env.local',
  '.env.development',
  '.env.development.local',
  '.env.test',
  '.env.test.local',
  '.envrc',
];

/** Whether a submodule is not initialized in the checkout, so that a worktree cannot get it from there. */
function lacksSubmodule(folder: string): boolean {
  const text = unlessMissing(() => readFileSync(join(folder, '.gitmodules'), 'utf8')) ?? '';
  return [...text.matchAll(/^\s*path\s*=\s*"?(.*?)"?\s*$/gm)].some(
    ([, path = '']) => !existsSync(join(folder, path, '.git')),
  );
}

/** The command for the folder itself or, if it has none, for each folder in it that has a lock file. */
function installCommands(folder: string, tools: Record<string, string>): string[] {
  const commandIn = (inner: string, files: RegExp): string | undefined =>
    Object.entries(tools).find(([file]) => files.test(file) && existsSync(join(folder, inner, file)))?.[1];
  const own = commandIn('.', /./);
  if (own) return [own];
  return readdirSync(folder).flatMap((name): string[] => {
    const command = /^\w[\w.-]*$/.test(name) && name !== 'node_modules' && commandIn(name, /lock/);
    return command ? [`cd ${name} && ${command}`] : [];
  });
}

export function proposeConfig(folder: string): string {
  const has = (name: string): boolean => existsSync(join(folder, name));
  const commands = [
    ...(lacksSubmodule(folder) ? ['git submodule update --init --recursive'] : []),
    ...INSTALLERS.flatMap((tools) => installCommands(folder, tools)),
  ];
  const localFiles = has('.worktreeinclude') ? [] : LOCAL_FILES.filter(has);
  const lines = [
    '# "jg-agent-hq config show" lists what is in force, and "jg-agent-hq config schema" every key.',
    '# Commands and rights work only after "jg-agent-hq config trust".',
    '',
    'worktree:',
    ...(localFiles.length > 0
      ? [
          '  # Ignored files that each worktree gets a copy of.',
          '  include:',
          ...localFiles.map((name) => `    - ${name}`),
        ]
      : []),
    '  # These run in each new worktree, before its agent starts.',
    ...(commands.length > 0
      ? ['  setup:', ...commands.map((each) => `    - ${each}`)]
      : ['  # setup: make dependencies']),
    "  # Each of these variables gets one of the worktree's own ports.",
    '  # portVariables: [PORT]',
    '',
    '# run:',
    '#   worktree: true',
    '',
    '# rules:',
    '#   deny: ["command:git push:*"]',
  ];
  return `${lines.join('\n')}\n`;
}
