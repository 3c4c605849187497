// Pushes a worktree's branch, and opens or updates its one pull request. Every step can be repeated: GitHub is asked which
// pull requests exist before one is opened.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { HqError, toHqError } from '../../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../../shared/node/environment.ts';
import { unlessMissing, writePrivateFile } from '../../../../shared/node/files.ts';
import type { IActionCommandOf } from '../../../contracts/threads/actions.ts';
import type { IWorkDescription, IWorktreeResult } from '../../../contracts/worktrees/delivery.ts';
import { refusal } from '../../../contracts/worktrees/files-changes.ts';
import { commitOf, listCommits } from '../checkout.ts';
import type { Git } from '../git.ts';
import type { IMergeSource } from '../merge-plan.ts';
import { committedPrivateRefusal } from '../private-files.ts';
import { startingBranchOf } from '../starting-point.ts';
import { commitWork } from './commit.ts';
import { type IGitHubRepository, type IPullRequest, PullRequests, parseRemote } from './github.ts';
import { NOT_PUSHED, push, readRemote, requireOnlyOwnWork } from './push.ts';

const RECORD_FILE = 'hq-pushed.json';

/** What was last sent, kept in the worktree's Git directory. `title` and `body` are set only while they are our own wording. */
interface IPushRecord extends Partial<IWorkDescription> {
  commit?: string;
}

export interface IPullRequestInputs {
  env: IEnvironment;
  getMessage(): Promise<string>;
  describe(): Promise<IWorkDescription>;
}

async function firstSetting(git: Git, names: string[]): Promise<string | null> {
  for (const name of names) {
    const value = await git.textOrNull(['config', name]);
    if (value && value !== '.') return value;
  }
  return null;
}

async function repositoryAt(git: Git, remote: string): Promise<IGitHubRepository> {
  const written = await git.textOrNull(['config', `remote.${remote}.url`]);
  if (!written)
    throw refusal(`${NOT_PUSHED} ${git.directory} has no remote ${remote}. Add it, or name another with --remote.`);
  const repository = parseRemote(written) ?? parseRemote(await git.text(['remote', 'get-url', remote]));
  if (!repository) throw refusal(`${NOT_PUSHED} The remote ${remote} has no address of the form HOST/OWNER/NAME.`);
  return repository;
}

/** The branch's pull request. A closed one counts only if it has a commit of this worktree, since branch names are used again. */
async function findPullRequest(
  { worktree, checkout }: IMergeSource,
  pulls: PullRequests,
  all: IPullRequest[],
): Promise<IPullRequest | undefined> {
  const own = new Set((await listCommits(checkout.git, ['HEAD', `^${worktree.baseCommit}`])).map(({ id }) => id));
  const found = all.find(({ state }) => state === 'open') ?? all.find((each) => own.has(each.head.sha));
  return found ?? (worktree.pullRequest && pulls.read(worktree.pullRequest.number));
}

export async function openPullRequest(
  source: IMergeSource,
  command: IActionCommandOf<'worktree-pr'>,
  { env, getMessage, describe }: IPullRequestInputs,
): Promise<IWorktreeResult<'worktree-pr'>> {
  const { worktree, repository, checkout } = source;
  const { branch } = worktree;
  const base =
    command.into ?? (await startingBranchOf(repository, worktree))?.replace(/^refs\/(heads|remotes\/[^/]+)\//, '');
  if (!base) throw refusal(`${NOT_PUSHED} The worktree started on no branch, so name one with --into.`);
  const baseRemote = await firstSetting(repository, [`branch.${base}.remote`]);
  const remote =
    command.remote ??
    (await firstSetting(repository, [`branch.${base}.pushRemote`, 'remote.pushDefault'])) ??
    baseRemote ??
    'origin';
  const head = `${(await repositoryAt(repository, remote)).owner}:${branch}`;
  const pulls = new PullRequests(await repositoryAt(repository, baseRemote ?? remote), env);
  const ofBranch = await pulls.ofBranch(head);
  const existing = await findPullRequest(source, pulls, ofBranch);
  if (existing && existing.state !== 'open')
    throw refusal(
      `${NOT_PUSHED} The pull request ${existing.html_url} was ${existing.merged_at ? 'merged. Start a new thread for more work.' : 'closed. Reopen it to go on.'}`,
    );
  if (existing && existing.head.ref !== branch)
    throw refusal(
      `${NOT_PUSHED} The pull request ${existing.html_url} is of the branch ${existing.head.ref}. Give the worktree's branch that name again.`,
    );
  const unpublished = [
    'HEAD',
    '--not',
    '--remotes',
    ...((await commitOf(repository, `refs/heads/${base}`)) ? [`refs/heads/${base}`] : []),
  ];
  const leak = await committedPrivateRefusal(checkout.git, checkout, unpublished);
  if (leak) throw refusal(`${NOT_PUSHED} ${leak}`);
  const branches = await readRemote(source, remote);
  if (!command.withMine) await requireOnlyOwnWork(source, branches, base);
  const commit = await commitWork(source, getMessage);
  if (
    !existing &&
    (
      await listCommits(
        checkout.git,
        unpublished.filter((each) => each !== '--remotes'),
      )
    ).length === 0
  )
    throw refusal(`${NOT_PUSHED} ${branch} has nothing that ${base} lacks.`);

  const recordPath = join(checkout.gitDirectory, RECORD_FILE);
  const last: IPushRecord = JSON.parse(unlessMissing(() => readFileSync(recordPath, 'utf8')) || '{}');
  const tip = await checkout.git.text(['rev-parse', 'HEAD']);
  const proposed = await describe();
  // A merged pull request keeps its commits, so the branch that it left behind may be replaced.
  const merged = ofBranch.filter(({ merged_at }) => merged_at).map((each) => each.head.sha);
  await push(source, branches, tip, [last.commit, ...merged]);
  // A title or a body that a person gave, or edited on GitHub, stays.
  const present = existing && { title: existing.title, body: existing.body ?? '' };
  const isOurs = (field: keyof IWorkDescription): boolean =>
    command[field] === undefined && (!present || present[field] === last[field]);
  const wording = (field: keyof IWorkDescription): string =>
    isOurs(field) ? proposed[field] : (command[field] ?? present?.[field] ?? '');
  const fields = { title: wording('title'), body: wording('body') };
  const record: IPushRecord = {
    commit: tip,
    ...(isOurs('title') && { title: fields.title }),
    ...(isOurs('body') && { body: fields.body }),
  };
  writePrivateFile(recordPath, JSON.stringify(record));
  try {
    if (existing && (fields.title !== present?.title || fields.body !== present.body))
      await pulls.edit(existing.number, fields);
    const { number, html_url: url } =
      existing ?? (await pulls.create({ ...fields, head, base, draft: command.isDraft ?? false }));
    return { kind: 'worktree-pr', commit, number, url, isNew: !existing };
  } catch (cause) {
    const { code, message, nativeRejection } = toHqError(
      cause,
      'JG_AGENT_HQ_COMMAND_FAILED',
      'The answer of gh could not be read.',
    );
    const advice = `${branch} was pushed, and its pull request ${nativeRejection ? 'was not' : 'may not have been'} written. A repeat opens no second one.`;
    throw new HqError(code, `${advice} ${message}`, { cause, nativeRejection });
  }
}
