import { requesterOf, wakeToRead } from '../../../controller/client/projects/index.ts';
import type { IInboxItem } from '../../../controller/contracts/inbox/inbox.ts';
import { awaitsReply } from '../../../controller/contracts/inbox/item-state.ts';
import { conflict, HqError, invalidRequest, toHqError } from '../../../shared/base/errors.ts';
import { type IInvocation, printResult, UsageError } from '../../framework/index.ts';
import { readChosen } from './rows.ts';

const MIN_PREFIX = 4;

function findItem(items: IInboxItem[], given: string): IInboxItem {
  const prefix = given.trim().toLowerCase();
  const [found, other] = prefix.length < MIN_PREFIX ? [] : items.filter(({ id }) => id.startsWith(prefix));
  if (other) throw invalidRequest(`More than one item's ID starts with "${prefix}". Give more of it.`);
  if (found) return found;
  throw new HqError(
    'JG_AGENT_HQ_NOT_FOUND',
    `The inbox has no item "${given}". "jg-agent-hq inbox" shows each one's ID.`,
  );
}

export async function dismiss(invocation: IInvocation<{ ids: string[]; all: boolean }>): Promise<undefined> {
  const { ids: given, all } = invocation.values;
  if (all === given.length > 0) throw new UsageError('Give the IDs of items, or --all');
  const inboxes = await readChosen(invocation);
  const items = inboxes.flatMap(({ inbox }) => inbox.data);
  const chosen = new Set(all ? items.filter((item) => !awaitsReply(item)) : given.map((each) => findItem(items, each)));
  const problems: string[] = [];
  for (const { project, inbox } of inboxes) {
    const own = inbox.data.filter((item) => chosen.has(item));
    if (own.length === 0) continue;
    try {
      await wakeToRead(project, invocation.location().env);
      await requesterOf(project)({ kind: 'inbox-dismiss', ids: own.map(({ id }) => id) });
    } catch (error) {
      if (own.length === chosen.size && problems.length === 0) throw error;
      for (const item of own) chosen.delete(item);
      problems.push(toHqError(error).message);
    }
  }
  if (problems.length > 0) throw conflict(`Dismissed: ${chosen.size}. The others stay. ${problems.join(' ')}`);
  return printResult(
    invocation,
    'inbox-dismiss',
    { ids: [...chosen].map(({ id }) => id) },
    () => `Dismissed: ${chosen.size}.`,
  );
}
