// Words a commit's message or a pull request from the thread's conversation. No model is asked.

import { readFileSync } from 'node:fs';
import { cutText } from '../../../../shared/base/text.ts';
import { Redactor } from '../../../../shared/node/redact.ts';
import type { IWorkDescription } from '../../../contracts/worktrees/delivery.ts';
import type { IPlace } from '../../../core/index.ts';
import type { ICheckout } from '../checkout.ts';
import { listCommits } from '../checkout.ts';
import { onDisk, statsOf } from '../paths.ts';
import type { Repositories } from '../repositories.ts';

const TITLE_CHARACTERS = 72;
const BODY_CHARACTERS = { commit: 1500, squash: 1500, 'pull-request': 8000 } as const;
const LISTED_REQUESTS = 10;
const SECRET_FILE_BYTES = 64 * 1024;

export type IPurpose = keyof typeof BODY_CHARACTERS;

/** A prompt's first sentence, as the subject of a commit. */
function titleOf(prompt: string): string {
  const [line = ''] = prompt.trim().split(/\r?\n/);
  const [sentence = ''] = line
    .replace(/^[#>*\s-]+/, '')
    .replace(/\p{C}/gu, ' ')
    .split(/(?<=\p{L}{2}[.!?])\s+(?=\p{Lu})|(?<=[。！？])/u);
  const text = sentence
    .replace(/^please,? /i, '')
    .replace(/[.。:\s]+$/, '')
    .replace(/^\p{Ll}(?=\p{Ll}* )/u, (letter) => letter.toUpperCase());
  return text.length > TITLE_CHARACTERS
    ? `${cutText(text, TITLE_CHARACTERS - 1).replace(/[\s,;]+\S{0,20}$/, '')}…`
    : text;
}

/** The values in the small files that set-up copied, such as `.env`, which an agent's answer may quote. */
function copiedSecrets({ git, privatePaths }: ICheckout): Record<string, string> {
  const isSmallFile = (path: string): boolean => {
    const stats = statsOf(git, path);
    return stats?.isFile() === true && stats.size <= SECRET_FILE_BYTES && !/\.md$/i.test(path);
  };
  const lines = [...privatePaths]
    .filter(isSmallFile)
    .flatMap((path) => readFileSync(onDisk(git, path), 'utf8').split(/\r?\n/));
  // Each line gives what follows its first `=` or `:`, or else all of itself. Plain words and paths are not secrets.
  const values = lines.map((line) =>
    line
      .replace(/^[^=:]*[=:]/, '')
      .trim()
      .replace(/^["']|["'],?$/g, ''),
  );
  const secrets = values.filter(
    (value, index) => /\d|:\/\/.*@/.test(value) || /key|secret|token|pass/i.test(lines[index] ?? ''),
  );
  return Object.fromEntries(secrets.map((value, index) => [`${index}_SECRET`, value]));
}

/** Describes the work since the last commit that was worded here or, for a pull request, all of it. */
export async function describeWork(
  repositories: Repositories,
  place: IPlace,
  purpose: IPurpose,
): Promise<IWorkDescription> {
  const { history, registry } = repositories.services;
  const checkout = await repositories.checkoutOf(place);
  const { goal, recent } = await history.readConversation(place.threadId);
  const redactor = new Redactor({ ...registry.environments.current, ...copiedSecrets(checkout) });
  const prompts = [goal ?? '', ...recent.filter(({ role }) => role === 'user').map(({ text }) => text)];
  const titles = [...new Set(prompts.map((text) => titleOf(redactor.whole(text))))].filter(Boolean);
  const { baseCommit = 'HEAD', baseBranch } = place.worktree ?? {};
  const tip = purpose === 'squash' && baseBranch ? `refs/heads/${baseBranch}` : 'HEAD';
  const earlier =
    purpose === 'pull-request' ? [] : await listCommits(checkout.git, ['--max-count=200', tip, `^${baseCommit}`]);
  const subjects = new Set(earlier.map(({ subject }) => subject));
  const covered = titles.findLastIndex((title) => subjects.has(title));
  const [title = titles.at(-1), ...others] = titles.slice(covered + 1);
  const answer = redactor
    .whole(recent.findLast(({ role }) => role === 'agent')?.text ?? '')
    .replaceAll('\0', '')
    .trim();
  const limit = BODY_CHARACTERS[purpose];
  const requests =
    others.length > 0 ? ['Also asked:', ...others.slice(-LISTED_REQUESTS).map((each) => `- ${each}`)] : [];
  const parts = [answer.length > limit ? `${cutText(answer, limit)}…` : answer, requests.join('\n')];
  return { title: title ?? `Work of thread ${place.name}`, body: parts.filter(Boolean).join('\n\n') };
}

export async function commitMessageFor(repositories: Repositories, place: IPlace, purpose: IPurpose): Promise<string> {
  const { title, body } = await describeWork(repositories, place, purpose);
  return `${title}\n\n${body}`.trim();
}
