// Finds and reads the two configuration files.

import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { keepRecent } from '../../../shared/base/recent.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { decodeText } from '../../../shared/node/json-lines.ts';
import { readNamedFile, whyUnreadable } from '../../../shared/node/named-file.ts';
import { signatureOf } from '../../../shared/node/regular-file.ts';
import type { IConfigScope } from '../../contracts/config/config.ts';
import { type ISetting, invalidConfig, parseConfig } from './parse.ts';

const MAX_FILE_BYTES = 64 * 1024;
const CACHED_FILES = 32;

export interface IConfigSource {
  scope: IConfigScope;
  /** Where the file is, or would be. */
  path: string;
  exists: boolean;
  settings: ISetting[];
}

/** The workspace, and each folder above it up to the top of its repository. */
export function projectFolders(workspaceRoot: string): string[] {
  const folders = [workspaceRoot];
  for (let folder = workspaceRoot; !existsSync(join(folder, '.git')); folder = dirname(folder)) {
    if (folder === dirname(folder)) return [workspaceRoot];
    folders.push(dirname(folder));
  }
  return folders;
}

/** Reads configuration files, and parses each again only when it has changed. */
export class ConfigFiles {
  readonly #parsed = new Map<string, { signature: string; settings: ISetting[] }>();

  ofProject(workspaceRoot: string): IConfigSource {
    return this.#read(
      'project',
      projectFolders(workspaceRoot).map((folder) => join(folder, 'jg-agent-hq')),
    );
  }

  ofUser({ XDG_CONFIG_HOME = '', HOME }: IEnvironment): IConfigSource {
    const home = isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : join(HOME || homedir(), '.config');
    return this.#read('user', [join(home, 'jg-agent-hq', 'config')]);
  }

  /** `stems` are the places where the file may be, without its extension. */
  #read(scope: IConfigScope, stems: string[]): IConfigSource {
    const [path, other] = stems.flatMap((stem) => [`${stem}.yaml`, `${stem}.yml`]).filter((each) => existsSync(each));
    if (!path) return { scope, path: `${stems[0]}.yaml`, exists: false, settings: [] };
    if (other) throw invalidConfig(path, `There is also ${other}. Keep one of them.`);
    const stats = statSync(path);
    const signature = signatureOf(stats);
    const cached = this.#parsed.get(path);
    if (cached?.signature === signature) return { scope, path, exists: true, settings: cached.settings };
    if (!stats.isFile()) throw invalidConfig(path, 'This is not a file.');
    if (stats.size > MAX_FILE_BYTES) throw invalidConfig(path, `The limit is ${MAX_FILE_BYTES} bytes.`);
    let text: string;
    try {
      text = decodeText(readNamedFile(path, MAX_FILE_BYTES));
    } catch (error) {
      throw invalidConfig(path, `The file ${whyUnreadable(error)}.`);
    }
    const settings = parseConfig(path, text);
    keepRecent(this.#parsed, path, { signature, settings }, CACHED_FILES);
    return { scope, path, exists: true, settings };
  }
}
