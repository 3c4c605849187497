// The daemon has the environment of whoever started it. A thread there can be given another only for its commands,
// through `shell_environment_policy`. The person's own policy must still hold, so it is applied here first.

import picomatch from 'picomatch';
import { z } from 'zod';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { TREE_VARIABLE } from '../../system/process-tree.ts';
import { withoutUmask } from '../../system/umask.ts';
import { knownMembers, optional, optionalFlag, optionalText } from '../wire.ts';
import type { CodexConnection } from './connection.ts';

const CORE_VARIABLE = /^(PATH|SHELL|TMPDIR|TEMP|TMP|HOME|LANG|LC_ALL|LC_CTYPE|LOGNAME|USER)$/i;
const DEFAULT_EXCLUDES = ['*KEY*', '*SECRET*', '*TOKEN*'];

const PolicySchema = z.object({
  inherit: optionalText,
  ignore_default_excludes: optionalFlag,
  exclude: knownMembers(z.string()),
  filters: optional(z.record(z.string(), z.string())),
  set: optional(z.record(z.string(), z.string())),
});
const ConfigSchema = z.object({ config: z.object({ shell_environment_policy: optional(PolicySchema) }) });

/** The `config` of a thread whose commands are to have this environment. Codex applies `include_only` after it. */
export async function commandEnvironmentConfig(
  connection: CodexConnection,
  cwd: string,
  env: IEnvironment,
): Promise<object> {
  const policy = ConfigSchema.parse(await connection.request('config/read', { cwd })).config.shell_environment_policy;
  const {
    inherit = 'all',
    ignore_default_excludes: keepsSecrets = true,
    exclude = [],
    filters = {},
    set,
  } = policy ?? {};
  const filtered = Object.keys(filters).filter((pattern) => filters[pattern] === 'exclude');
  const isExcluded = picomatch([...exclude, ...filtered, ...(keepsSecrets ? [] : DEFAULT_EXCLUDES)], { nocase: true });
  const isInherited = (name: string): boolean =>
    (inherit === 'all' || (inherit === 'core' && CORE_VARIABLE.test(name))) && !isExcluded(name);
  const inherited = [
    ...Object.entries(withoutUmask(env)).filter(([name]) => isInherited(name)),
    [TREE_VARIABLE, 'daemon'],
  ];
  return {
    'shell_environment_policy.inherit': 'none',
    'shell_environment_policy.set': { ...Object.fromEntries(inherited), ...set },
    // Codex's shell snapshot is taken from the daemon's own shell, and would bring the daemon's variables back.
    'features.shell_snapshot': false,
  };
}
