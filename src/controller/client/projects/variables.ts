// Chooses the environment of a controller that is started from outside its project, so that one project's secrets do not reach
// another's agents. A state root records a salted hash of each variable that its controllers have had, and no value.

import { randomUUID } from 'node:crypto';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { readRecord, writePrivateFile } from '../../../shared/node/files.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import { statePaths } from '../../system/state-root.ts';

const MAX_HASHES = 2048;
/** The variables that describe the login, and no project. */
const OF_THE_LOGIN =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|LC_\w+|XDG_\w+|SSH_AUTH_SOCK|DISPLAY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS)$/;

interface IRecord {
  salt: string;
  hashes: string[];
}

function hashOf(salt: string, [name, value]: [string, string | undefined]): string {
  return sha256(`${salt} ${name}=${value}`).slice(0, 12);
}

export function recordVariables(stateRoot: string, env: IEnvironment): void {
  const { salt, hashes } = readRecord<IRecord>(statePaths(stateRoot).variables) ?? { salt: randomUUID(), hashes: [] };
  const all = new Set([...Object.entries(env).map((variable) => hashOf(salt, variable)), ...hashes]);
  writePrivateFile(statePaths(stateRoot).variables, JSON.stringify({ salt, hashes: [...all].slice(0, MAX_HASHES) }));
}

/** The variables of `env` that this project's controller has had before, with the same values. All of them for a new project. */
export function knownVariables(stateRoot: string, env: IEnvironment): IEnvironment {
  const record = readRecord<IRecord>(statePaths(stateRoot).variables);
  if (!record) return env;
  const known = new Set(record.hashes);
  return Object.fromEntries(
    Object.entries(env).filter(
      (variable) => OF_THE_LOGIN.test(variable[0]) || known.has(hashOf(record.salt, variable)),
    ),
  );
}
