import type { VNode } from 'preact';
import { shortDuration } from '../../../shared/base/time.ts';
import { useInterval } from '../../../shared/ui/hooks.ts';
import { Badge, Loaded, Page } from '../../../shared/ui/states.tsx';
import type { IUsageWindow } from '../../contracts/catalog/accounts.ts';
import { connection } from '../state/connection.ts';
import { useControllerQuery } from '../state/queries.ts';

const REFRESH_MS = 60_000;
const PERIODS = { 'five-hour': '5 hours', 'seven-day': '7 days' };

function Meter({
  window: { period, windowMinutes, id, label, usedPercent, resetsAt },
}: {
  window: IUsageWindow;
}): VNode {
  const length = period === 'other' ? shortDuration((windowMinutes ?? 0) * 60_000) || id : PERIODS[period];
  const name = [length, label].filter(Boolean).join(' · ');
  const reset =
    resetsAt && resetsAt > Date.now() ? ` · resets in ${shortDuration(resetsAt - Date.now()) || 'a moment'}` : '';
  return (
    <div class="stack tight">
      <p class="buttons">
        <span class="grow">{name}</span>
        <span class="muted">
          {Math.round(usedPercent)}% used{reset}
        </span>
      </p>
      <meter aria-label={name} max={100} low={75} high={90} optimum={0} value={usedPercent} />
    </div>
  );
}

function ProviderUsage({ id }: { id: string }): VNode {
  const provider = connection.hq.provider(id);
  const query = useControllerQuery(id, () => Promise.all([provider.usage(), provider.account()]));
  useInterval(query.reload, REFRESH_MS);
  const [usage, account] = query.value ?? [];
  return (
    <section class="card" aria-label={id}>
      <div class="buttons">
        <h2>{id}</h2>
        {usage && usage.state !== 'unavailable' && <Badge state={usage.state} />}
        <span class="muted">
          {account?.state === 'unauthenticated' && account.isAuthenticationRequired
            ? 'Signed out'
            : [account?.email, account?.subscription].filter(Boolean).join(' · ')}
        </span>
      </div>
      <Loaded query={query} what="Reading its quota">
        {([{ windows, credits }]) => (
          <>
            {windows.map((window) => (
              <Meter key={`${window.bucketId} ${window.id}`} window={window} />
            ))}
            {credits?.map(({ bucketId, isUnlimited, hasCredits, balance }) => (
              <p key={bucketId}>Credits: {isUnlimited ? 'unlimited' : (balance ?? (hasCredits ? 'some' : 'none'))}</p>
            ))}
            {windows.length === 0 && (
              <p class="muted">It reports no quota. It may be on an API key, signed out or not installed.</p>
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}

export function Usage(): VNode {
  return (
    <Page title="Quotas">
      {connection.status.providers.map(({ provider }) => (
        <ProviderUsage key={provider} id={provider} />
      ))}
    </Page>
  );
}
