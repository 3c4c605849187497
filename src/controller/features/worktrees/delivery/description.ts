// Words a commit's message or a pull request from the thread's conversation. No model is asked.

import { cutText } from '../../../../shared/base/text.ts';
import { Redactor } from '../../../../shared/node/redact.ts';
import { isContinuation, isRepair, OPENINGS } from '../../../contracts/threads/own-prompts.ts';
import type { IWorkDescription } from '../../../contracts/worktrees/delivery.ts';
import type { IPlace } from '../../../core/index.ts';
import type { IMessage } from '../../history/index.ts';
import type { ICheckout } from '../checkout.ts';
import { listCommits } from '../checkout.ts';
import type { Git } from '../git.ts';
import { readSmallFiles } from '../private-files.ts';
import type { Repositories } from '../repositories.ts';

const TITLE_CHARACTERS = 72;
const BODY_CHARACTERS = { commit: 1500, squash: 1500, 'pull-request': 8000 } as const;
const LISTED_REQUESTS = 10;

export type IPurpose = keyof typeof BODY_CHARACTERS;

/** A prompt's first sentence, as the subject of a commit. */
function titleOf(prompt: string): string {
  if (prompt.startsWith(OPENINGS.comments)) return 'Address review comments';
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
function copiedSecrets(checkouts: Git[], { privatePaths }: ICheckout): Record<string, string> {
  const lines = checkouts
    .flatMap((git) => readSmallFiles(git, privatePaths))
    .flatMap((file) => String(file).split(/\r?\n/));
  const secrets = lines.flatMap((line): string[] => {
    // Each line gives what follows its first `=` or `:`, or else all of itself. Plain words and paths are not secrets.
    const rest = line.replace(/^[^=:]*[=:]/, '').trim();
    const value = /^(["'])(.*?)\1/.exec(rest)?.[2] ?? rest.replace(/\s+#.*|,$/, '');
    const password = /:\/\/[^\s:/@]*:([^\s/]+)@/.exec(value)?.[1];
    return password ? [value, password] : /\d/.test(value) || /key|secret|token|pass/i.test(line) ? [value] : [];
  });
  return Object.fromEntries([...new Set(secrets)].map((value, index) => [`${index}_SECRET`, value]));
}

/** The messages without the repairs that we asked for, and their answers. */
function withoutRepairs(messages: IMessage[]): IMessage[] {
  let isInRepair = false;
  return messages.filter(({ role, text }): boolean => {
    if (role === 'user') isInRepair = isRepair(text) || (isInRepair && isContinuation(text));
    return !isInRepair;
  });
}

/** Describes the work since the last commit that was worded here or, for a pull request, all of it. */
export async function describeWork(
  repositories: Repositories,
  place: IPlace,
  purpose: IPurpose,
): Promise<IWorkDescription> {
  const { history, registry } = repositories.services;
  const checkout = await repositories.checkoutOf(place);
  const { goal, recent: all } = await history.readConversation(place.threadId);
  const recent = withoutRepairs(all);
  const checkouts = [checkout.git, ...(place.worktree ? [repositories.of(place.worktree)] : [])];
  const redactor = new Redactor({ ...registry.environments.current, ...copiedSecrets(checkouts, checkout) });
  const prompts = [goal ?? '', ...recent.filter(({ role }) => role === 'user').map(({ text }) => text)];
  const asked = prompts.filter((text) => !isRepair(text) && !isContinuation(text));
  const titles = [...new Set(asked.map((text) => titleOf(redactor.whole(text))))].filter(Boolean);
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
