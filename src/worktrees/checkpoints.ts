import type { Git } from './git.ts';

// A checkpoint is a ref, `refs/jg-agent-hq/THREAD/NUMBER-ACTION/MARK`. It points at a tree and not at a commit, so no
// log or branch listing shows it. These names are a stored format.

const PREFIX = 'refs/jg-agent-hq';

/** The files around one action: a turn's input, or an undo. */
export interface ICheckpoint {
  /** Its folder among the refs. */
  key: string;
  actionId: string;
  before: string;
  /** A blob, which lists what `before` leaves out. */
  unrecorded: string;
  after?: string;
  /** Set once it has been undone. */
  undone?: string;
  /** Set when it is an undo itself. */
  undoes?: string;
}

export type IMark = 'before' | 'unrecorded' | 'after' | 'undone' | 'undoes';

/** Oldest first. */
export async function listCheckpoints(git: Git, threadId: string): Promise<ICheckpoint[]> {
  const lines = await git.text(['for-each-ref', '--format=%(objectname) %(refname)', `${PREFIX}/${threadId}/`]);
  const found = new Map<string, ICheckpoint>();
  for (const [, tree, key = '', actionId = '', mark = ''] of lines.matchAll(/^(\w+) (.+\/\d+-([\w-]+))\/(\w+)$/gm))
    found.set(key, { before: '', unrecorded: '', ...found.get(key), key, actionId, [mark]: tree });
  return [...found.values()].filter(({ before, unrecorded }) => before !== '' && unrecorded !== '');
}

/** The key for the thread's next checkpoint. */
export async function nextKey(git: Git, threadId: string, actionId: string): Promise<string> {
  const folder = `${PREFIX}/${threadId}/`;
  const last = await git.text(['for-each-ref', '--count=1', '--sort=-refname', '--format=%(refname)', folder]);
  const number = (Number.parseInt(last.slice(folder.length), 10) || 0) + 1;
  return `${folder}${String(number).padStart(8, '0')}-${actionId}`;
}

export async function saveMarks(git: Git, marks: [key: string, mark: IMark, tree: string][]): Promise<void> {
  const input = marks.map(([key, mark, tree]) => `update ${key}/${mark} ${tree}\n`).join('');
  await git.run(['update-ref', '--stdin'], { input });
}

export async function dropCheckpoints(git: Git, threadId: string): Promise<void> {
  const input = await git.text(['for-each-ref', '--format=delete %(refname)', `${PREFIX}/${threadId}/`]);
  if (input !== '') await git.run(['update-ref', '--stdin'], { input: `${input}\n` });
}
