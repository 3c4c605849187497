import type { IHandlers, IHqRequest } from '../../contracts/commands.ts';
import type { ICostReport, ISpending } from '../../contracts/threads/spending.ts';
import { addSpending, NOTHING_SPENT, toCostRows } from '../../contracts/threads/spending-sums.ts';
import { type ICore, type IPrices, withCost } from '../../core/index.ts';
import { type ISpendingSlice, toSpending } from '../../core/store.ts';
import type { COST_STORE, IThreadFacts } from './store.ts';

type ICostServices = ICore<typeof COST_STORE.operations>;

/** Tokens that had no price when they were spent get the one that is known now. */
async function spendingIn(
  { model, usd, isEstimate, isIncomplete, ...usage }: ISpendingSlice,
  prices: IPrices,
): Promise<ISpending> {
  const cost = usd === null ? undefined : { usd, isEstimate: isEstimate > 0 };
  return { ...toSpending(await withCost({ model, usage, cost }, prices)), isIncomplete: isIncomplete > 0 };
}

async function report(
  { store, hooks, registry }: ICostServices,
  { by = 'day', since, threadId, timeZone }: IHqRequest<'cost'>,
): Promise<ICostReport> {
  const { slices, threads } = await store.call('readSpending', { since, threadId });
  const projects = new Set(Object.values(threads).map(({ project }) => project));
  const prices = new Map(
    [...projects].map((each) => [each, hooks().config.pricesFor(each, registry.environments.current)]),
  );
  // Sweden writes dates as ISO 8601 does.
  const days = new Intl.DateTimeFormat('sv', { timeZone });
  const sums = new Map<string, ISpending>();
  const unpricedModels = new Set<string>();
  for (const slice of slices) {
    const facts = threads[slice.threadId] as IThreadFacts;
    const model = slice.model ?? 'unknown';
    const key = by === 'day' ? days.format(slice.at) : by === 'model' ? model : facts[by];
    const spending = await spendingIn(slice, prices.get(facts.project) ?? {});
    if (spending.unpricedTokens > 0) unpricedModels.add(model);
    sums.set(key, addSpending(sums.get(key) ?? NOTHING_SPENT, spending));
  }
  const total = [...sums.values()].reduce(addSpending, NOTHING_SPENT);
  return { by, rows: toCostRows(by, sums), total, unpricedModels: [...unpricedModels].sort() };
}

export function createCosts(services: ICostServices): { handlers: Pick<IHandlers, 'cost'> } {
  return { handlers: { cost: (request) => report(services, request) } };
}
