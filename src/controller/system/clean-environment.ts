// A command can be run from a Git hook, or from an agent's shell. Both leave variables that describe that moment, and
// that would mislead any program which is started later, in another place. With a hook's GIT_INDEX_FILE, for one, an
// agent's commit deletes every tracked file.

import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { IEnvironment } from '../../shared/node/environment.ts';

/** The variables that point Git at one repository, index or object store, wherever it runs. */
const GIT_LOCATION =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|PREFIX|INTERNAL_SUPER_PREFIX|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|GRAFT_FILE|SHALLOW_FILE)$/;

/**
 * The variables that Git sets for a hook. Outside a hook they are kept, since a person has then exported them on
 * purpose, as for an identity in CI.
 */
const GIT_HOOK =
  /^(GIT_(AUTHOR_\w+|COMMITTER_DATE|EDITOR|EXEC_PATH|REFLOG_ACTION|CONFIG|CONFIG_(PARAMETERS|COUNT|KEY_\d+|VALUE_\d+)|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|PUSH_OPTION_\w+|CHERRY_PICK_HELP|\w+_PATHSPECS|PROTOCOL|PAGER_IN_USE)|GITHEAD_\w+)$/;

const AGENT_SESSION = [
  /^(CLAUDECODE|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE|PLUGIN_ROOT|PLUGIN_DATA|AGENT_SDK_VERSION)|AI_AGENT)$/,
  /^CLAUDE_CODE_(CHILD_\w+|SESSION_(ID|ATTENDED)|MESSAGING_\w+|STARTER_\w+|STARTUP_FAILURE_RESULTS|PERSONS_\w+|ENTRYPOINT|EXECPATH|EMIT_SESSION_STATE_EVENTS)$/,
  /^CODEX_(THREAD_ID|PERMISSION_PROFILE|SESSION_ID|TOOL_CALL_ID|CI|VERSION|SANDBOX\w*|MANAGED_\w+|APPLY_PATCH_\w+|INTERNAL_ORIGINATOR_OVERRIDE)$/,
  /^(GEMINI_CLI|GEMINI_CLI_NO_RELAUNCH|QWEN_CODE|OPENCODE|OPENCODE_PID)$/,
  // Inherited, these variables of ours would get a process ended along with another agent, or keep a `with-lock` lock
  // held for as long as the process lives.
  /^JG_AGENT_HQ_(PROCESS_TREE|PROJECT|BRIDGE_\w+|LOCK_[\da-f]{32})$/,
];

/**
 * The variables that an agent's CLI sets in its shell so that no command waits for a person. The key is a variable
 * whose presence identifies that CLI.
 */
const AGENT_SHELL_VALUES: Readonly<Record<string, IEnvironment>> = {
  CLAUDECODE: { GIT_EDITOR: 'true', COREPACK_ENABLE_AUTO_PIN: '0', NoDefaultCurrentDirectoryInExePath: '1' },
  CODEX_CI: { NO_COLOR: '1', TERM: 'dumb', COLORTERM: '', PAGER: 'cat', GIT_PAGER: 'cat', GH_PAGER: 'cat' },
};

/**
 * The variables that each shell sets afresh. With them removed, two commands from one terminal have the same
 * environment.
 */
const SHELL_STATE = /^(_|PWD|OLDPWD|SHLVL)$/;

/**
 * Set in a test sandbox. A controller that has this variable uses a client's environment only if that has the same
 * value.
 */
export const SANDBOX_VARIABLE = 'JG_AGENT_HQ_SANDBOX';

/**
 * Makes the CLIs' home folders absolute. A CLI resolves a relative one from the folder that it starts in, which is not
 * the client's.
 */
export function withAbsoluteHomes(env: IEnvironment, cwd: string = '.'): IEnvironment {
  const relative = ['CLAUDE_CONFIG_DIR', 'CODEX_HOME'].filter((name) => /^[^/]/.test(env[name] ?? ''));
  if (relative.length === 0) return env;
  return { ...env, ...Object.fromEntries(relative.map((name) => [name, resolve(cwd, env[name] ?? '')])) };
}

/** Drops a TMPDIR that no longer exists, such as one that was made for a single job. */
export function withoutMissingTemporaryFolder(env: IEnvironment): IEnvironment {
  const { TMPDIR: folder, ...rest } = env;
  return folder === undefined || existsSync(folder) ? env : rest;
}

/** The environment without what marks a Git hook, an agent's session or one shell, in the order of its names. */
export function cleanEnvironment(env: IEnvironment): IEnvironment {
  const isUnderGit = Object.keys(env).some((name) => env[name] !== undefined && GIT_LOCATION.test(name));
  const marks = [GIT_LOCATION, ...(isUnderGit ? [GIT_HOOK] : []), ...AGENT_SESSION, SHELL_STATE];
  const imposed = Object.entries(AGENT_SHELL_VALUES).flatMap(([mark, values]) => (env[mark] ? [values] : []));
  const isKept = ([name, value]: [string, string | undefined]): boolean =>
    value !== undefined && !marks.some((mark) => mark.test(name)) && !imposed.some((values) => values[name] === value);
  const cleaned = Object.fromEntries(
    Object.entries(env)
      .filter(isKept)
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
  // Git puts its own folder first on a hook's PATH, which would hide the `git` that the person has chosen.
  const gitFolder = `${env.GIT_EXEC_PATH}${delimiter}`;
  while (isUnderGit && cleaned.PATH?.startsWith(gitFolder)) cleaned.PATH = cleaned.PATH.slice(gitFolder.length);
  return cleaned;
}
