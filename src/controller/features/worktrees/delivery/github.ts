// Talks to GitHub's REST API through the person's own `gh`, which has their sign-in.

import { execFile } from 'node:child_process';
import { z } from 'zod';
import { ignore } from '../../../../shared/base/async.ts';
import { HqError } from '../../../../shared/base/errors.ts';
import { findExecutable, type IEnvironment } from '../../../../shared/node/environment.ts';
import { refusal } from '../../../contracts/worktrees/files-changes.ts';
import { quoteOutput } from '../../../system/quote-output.ts';

const TIMEOUT_MS = 60_000;
const MAX_OUTPUT_BYTES = 32 * 1024 * 1024;

export const PullRequestSchema = z.object({
  number: z.int(),
  html_url: z.url({ protocol: /^https?$/ }),
  state: z.string(),
  merged_at: z.string().nullish(),
  title: z.string(),
  body: z.string().nullish(),
  head: z.object({ ref: z.string(), sha: z.string() }),
});
export type IPullRequest = z.infer<typeof PullRequestSchema>;

export interface IGitHubRepository {
  host: string;
  owner: string;
  name: string;
}

/** Reads a remote's address, as a URL or as `user@host:owner/name`. Null for any other, such as a folder. */
export function parseRemote(address: string): IGitHubRepository | null {
  const url = address.includes('://') ? address : address.replace(/^([^/:]+):\/?/, 'ssh://$1/');
  if (!URL.canParse(url)) return null;
  const { protocol, hostname, pathname } = new URL(url);
  const [, owner, name] = /([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(pathname) ?? [];
  // People name an SSH host `github.com-work` to choose a key for it.
  const apiHost = protocol.startsWith('http')
    ? hostname
    : hostname.replace(/^(ssh\.)?github\.com(-.*)?$/i, 'github.com');
  return owner && name && apiHost ? { host: apiHost.toLowerCase(), owner, name } : null;
}

/** The pull requests of one repository. */
export class PullRequests {
  readonly #gh: string;
  readonly #env: IEnvironment;
  readonly #repository: IGitHubRepository;

  constructor(repository: IGitHubRepository, env: IEnvironment) {
    const gh = findExecutable('gh', env);
    if (!gh) throw refusal('Nothing was pushed. A pull request needs gh, the GitHub CLI, which is not on PATH.');
    this.#gh = gh;
    this.#env = env;
    this.#repository = repository;
  }

  /** The pull requests of a branch, given as `OWNER:BRANCH`, whether open or not. */
  async ofBranch(head: string): Promise<IPullRequest[]> {
    return z
      .array(PullRequestSchema)
      .parse(await this.#call('GET', `?${new URLSearchParams({ head, state: 'all', per_page: '100' })}`));
  }

  async read(number: number): Promise<IPullRequest> {
    return PullRequestSchema.parse(await this.#call('GET', `/${number}`));
  }

  async create(fields: {
    title: string;
    body: string;
    head: string;
    base: string;
    draft: boolean;
  }): Promise<IPullRequest> {
    return PullRequestSchema.parse(await this.#call('POST', '', fields));
  }

  async edit(number: number, fields: { title: string; body: string }): Promise<void> {
    await this.#call('PATCH', `/${number}`, fields);
  }

  /** A failure has `nativeRejection` when the request only reads, or GitHub is known to have refused it. */
  #call(method: string, rest: string, body?: object): Promise<unknown> {
    const { host, owner, name } = this.#repository;
    const args = [
      'api',
      `--hostname=${this.#env.GH_HOST || host}`,
      `--method=${method}`,
      ...(body ? ['--input=-'] : []),
      `repos/${owner}/${name}/pulls${rest}`,
    ];
    const env = {
      ...this.#env,
      GH_PROMPT_DISABLED: '1',
      GH_NO_UPDATE_NOTIFIER: '1',
      NO_COLOR: '1',
      CLICOLOR_FORCE: undefined,
      GH_FORCE_TTY: undefined,
    };
    return new Promise<string>((resolve, reject): void => {
      const child = execFile(
        this.#gh,
        args,
        { cwd: '/', env, timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES },
        (error, stdout, stderr): void => {
          if (!error) return void resolve(stdout);
          const said = quoteOutput(`${stderr}\n${stdout.slice(0, 500)}`, env) || 'It did not answer in time.';
          const nativeRejection = method === 'GET' || /\(HTTP 4\d\d\)/.test(stderr);
          reject(new HqError('JG_AGENT_HQ_COMMAND_FAILED', `gh failed. ${said}`, { nativeRejection }));
        },
      );
      child.stdin?.on('error', ignore).end(body && JSON.stringify(body));
    }).then((text) => JSON.parse(text));
  }
}
