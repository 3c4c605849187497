import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { ignore } from '../../../shared/base/async.ts';
import { Code } from '../../../shared/ui/code.tsx';
import { useInterval } from '../../../shared/ui/hooks.ts';
import { useQuery } from '../../../shared/ui/query.ts';
import { Loaded } from '../../../shared/ui/states.tsx';
import type { IHubRuntime } from '../../contracts/index.ts';
import { Dialog } from '../parts/form.tsx';
import { harnessName } from '../parts/names.ts';
import { api } from '../state/api.ts';
import { t } from '../state/language.ts';
import { useRead } from '../state/queries.ts';

const WATCH_MS = 1000;

export function Agents({ runtimes }: { runtimes: IHubRuntime[] }): VNode {
  return (
    <ul class="rows stack tight">
      {runtimes.map(({ id, harness, device_name, status }) => (
        <li key={id}>
          <b>{harnessName(harness)}</b> <span class="muted grow">{device_name}</span>
          <span class={`badge ${status === 'online' ? 'good' : 'plain'}`}>{t(status)}</span>
        </li>
      ))}
    </ul>
  );
}

/** Shows the command that pairs a connector. Closing the dialog withdraws its pairing code. */
export function ConnectAgent({ project_id, close }: { project_id: string; close(): void }): VNode {
  const grant = useQuery('grant', () => api('createGrant', {}));
  const agents = useRead('listRuntimes', { project_id });
  const before = useRef<string[] | undefined>(undefined);
  before.current ??= agents.value?.runtimes.map(({ id }) => id);
  const added = agents.value?.runtimes.filter(({ id }) => !before.current?.includes(id)) ?? [];
  useInterval(agents.reload, WATCH_MS);
  const withdrawCode = (): void => {
    if (grant.value) api('revokeGrant', { authorization_id: grant.value.authorization_id }).catch(ignore);
  };
  useEffect(() => withdrawCode, []);
  return (
    <Dialog title={t('Connect an agent')} close={close}>
      <p>
        {t(
          'Run this on your machine, in the folder where your agents should work. Files, sign-ins and approvals stay there.',
        )}
      </p>
      <Loaded query={grant} what={t('Loading')}>
        {({ authorization_token }) => (
          <Code
            text={`jg-agent-hq hub connect ${location.origin} --project ${project_id} --code ${authorization_token}`}
          />
        )}
      </Loaded>
      {added.length > 0 ? (
        <div role="status" class="stack tight">
          <b>{t('Connected')}</b>
          <Agents runtimes={added} />
        </div>
      ) : (
        <p class="activity" role="status">
          <span class="spinner" /> {t('Keep this open. The code works once, within ten minutes.')}
        </p>
      )}
    </Dialog>
  );
}
