import type { VNode } from 'preact';
import { formatDuration } from '../../../shared/base/time.ts';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Badge, Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import type { IAccount, IUsageWindow } from '../../contracts/catalog/accounts.ts';
import type { INamedAccount } from '../../contracts/catalog/named-accounts.ts';
import { now } from '../parts/clock.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery, usePolling } from '../state/queries.ts';

const REFRESH_MS = 60_000;
const PERIODS = { 'five-hour': '5 hours', 'seven-day': '7 days' };

function Meter({
  window: { period, windowMinutes, id, label, usedPercent, resetsAt },
}: {
  window: IUsageWindow;
}): VNode {
  const length = period !== 'other' ? PERIODS[period] : windowMinutes ? formatDuration(windowMinutes * 60_000) : id;
  const name = [length, label].filter(Boolean).join(' · ');
  const leftMs = resetsAt ? resetsAt - Math.max(now.value, Date.now()) : undefined;
  const hasReset = leftMs !== undefined && leftMs <= 0;
  const reset = leftMs === undefined ? '' : ` · resets in ${formatDuration(Math.ceil(leftMs / 60_000) * 60_000)}`;
  return (
    <div class="stack tight">
      <p class="buttons">
        <span class="grow">{name}</span>
        <span class="muted">
          {hasReset ? 'It has reset since it was last read' : `${Math.round(usedPercent)}% used${reset}`}
        </span>
      </p>
      {!hasReset && <meter aria-label={name} max={100} low={75} high={90} optimum={0} value={usedPercent} />}
    </div>
  );
}

function whyNoQuota({ state, accountType, isAuthenticationRequired }: IAccount): string {
  if (state === 'unauthenticated' && isAuthenticationRequired) return 'It is signed out.';
  if (/key/i.test(accountType ?? '')) return 'It uses an API key, which has no quota to show.';
  return isAuthenticationRequired === false
    ? 'Its model provider needs no account, and reports no quota.'
    : 'It reports no quota.';
}

function ProviderUsage({ id, named }: { id: string; named?: INamedAccount }): VNode {
  const provider = useProject().hq.provider(id, { account: named?.name });
  const title = named ? `${id}@${named.name}` : id;
  const query = useControllerQuery(title, () => Promise.all([provider.usage(), provider.account()]));
  usePolling(query.reload, REFRESH_MS);
  const [usage, account] = query.value ?? [];
  const home = named?.homes.find((each) => each.provider === id);
  return (
    <section class="card" aria-label={title}>
      <div class="buttons">
        <h2>{title}</h2>
        {usage && usage.state !== 'unavailable' && <Badge state={usage.state} />}
        <span class="muted">{[account?.email, account?.subscription].filter(Boolean).join(' · ')}</span>
      </div>
      <Loaded query={query} what="Reading its quota">
        {([{ windows, credits }, read]) => (
          <>
            {windows.map((window) => (
              <Meter key={`${window.bucketId} ${window.id}`} window={window} />
            ))}
            {credits?.map(({ bucketId, isUnlimited, hasCredits, balance }) => (
              <p key={bucketId}>Credits: {isUnlimited ? 'unlimited' : (balance ?? (hasCredits ? 'some' : 'none'))}</p>
            ))}
            <Problem message={read.problem} retry={query.reload} />
            {windows.length === 0 && !read.problem && <p class="muted">{whyNoQuota(read)}</p>}
            {home && read.state === 'unauthenticated' && (
              <p class="muted">
                Sign in on the computer, with <code class="place">{`${home.variable}=${home.path}`}</code> set for {id}.
              </p>
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}

export function Usage(): VNode {
  const { hq, status } = useProject();
  const work = useWork();
  const accounts = useControllerQuery('accounts', () => hq.accounts.list());
  const onSubmit = (event: SubmitEvent): void => {
    const form = event.currentTarget as HTMLFormElement;
    event.preventDefault();
    work.run(async (): Promise<void> => {
      await hq.accounts.add(String(new FormData(form).get('name')));
      form.reset();
      accounts.reload();
    });
  };
  return (
    <Page title="Quotas">
      {status.providers.map(({ provider }) => (
        <ProviderUsage key={provider} id={provider} />
      ))}
      {accounts.value?.map((named) => (
        <div class="stack tight" key={named.name}>
          <div class="buttons">
            <h2 class="heading grow">Account {named.name}</h2>
            <Action
              work={work}
              act={() => hq.accounts.remove(named.name).then(accounts.reload)}
              class="quiet"
              question={`Delete the account ${named.name}, with its sign-ins?`}
            >
              Remove
            </Action>
          </div>
          {named.homes.map(({ provider }) => (
            <ProviderUsage key={provider} id={provider} named={named} />
          ))}
        </div>
      ))}
      <Problem message={work.error} />
      <form class="buttons" aria-label="Add an account" onSubmit={onSubmit}>
        <input
          class="grow"
          type="text"
          name="name"
          aria-label="The account's name"
          placeholder="Another account, such as work"
          autocapitalize="none"
          required
        />
        <button type="submit">Add account</button>
      </form>
    </Page>
  );
}
