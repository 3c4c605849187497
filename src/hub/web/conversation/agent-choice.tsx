import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { IHubProfile, IHubRuntime } from '../../contracts/index.ts';
import { harnessName } from '../parts/names.ts';
import { t } from '../state/language.ts';
import { useRead } from '../state/queries.ts';

/** What the person last picked. Any part that is no longer offered is ignored. */
type IPreference = Partial<Record<'runtime' | 'model' | 'effort', string>>;

function Picker({
  label,
  value,
  options,
  pick,
}: {
  label: string;
  value: string;
  options: [value: string, text: string][];
  pick(value: string): void;
}): VNode {
  return (
    <select class="quiet" aria-label={label} value={value} onChange={({ currentTarget }) => pick(currentTarget.value)}>
      {options.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}

/**
 * The pickers for agent, model and effort, and the profile that they show. It is undefined until the user has an agent.
 */
export function useAgentChoice(project_id: string): { profile: IHubProfile | undefined; pickers: VNode | null } {
  const key = `hq-agent ${project_id}`;
  const runtimes = useRead('listRuntimes', { project_id }).value?.runtimes ?? [];
  const [preference, setPreference] = useState<IPreference>(() => JSON.parse(localStorage.getItem(key) ?? '{}'));
  const runtime =
    runtimes.find(({ id }) => id === preference.runtime) ??
    runtimes.find(({ status }) => status === 'online') ??
    runtimes[0];
  if (!runtime) return { profile: undefined, pickers: null };
  const fixed = { provider: runtime.provider, model: runtime.model, reasoning_efforts: [] };
  const offers = runtime.execution_profiles ?? [fixed];
  const { provider, model, reasoning_efforts } =
    offers.find((offer) => offer.model === preference.model) ?? offers[0] ?? fixed;
  const effort = reasoning_efforts.find((each) => each === preference.effort);
  const choose = (next: IPreference): void => {
    const whole = { runtime: runtime.id, ...next };
    localStorage.setItem(key, JSON.stringify(whole));
    setPreference(whole);
  };
  const hasSeveralDevices = runtimes.some(({ device_id }) => device_id !== runtime.device_id);
  const nameOf = ({ id, harness, device_name, status }: IHubRuntime): string =>
    [harnessName(harness), hasSeveralDevices && device_name, status === 'offline' && id !== runtime.id && t(status)]
      .filter(Boolean)
      .join(' · ');
  const pickers = (
    <>
      <Picker
        label={t('Agent')}
        value={runtime.id}
        options={runtimes.map((each) => [each.id, nameOf(each)])}
        pick={(id) => choose({ runtime: id })}
      />
      {runtime.status === 'offline' && <span class="badge warn">{t('offline')}</span>}
      {offers.length > 1 && (
        <Picker
          label={t('Model')}
          value={model}
          options={offers.map((each) => [each.model, each.model === 'default' ? t('Default model') : each.model])}
          pick={(each) => choose({ model: each })}
        />
      )}
      {reasoning_efforts.length > 0 && (
        <Picker
          label={t('Effort')}
          value={effort ?? ''}
          options={['', ...reasoning_efforts].map((each) => [each, each || t('Default effort')])}
          pick={(each) => choose({ model, effort: each })}
        />
      )}
    </>
  );
  return {
    profile: { runtime_id: runtime.id, harness: runtime.harness, provider, model, reasoning_effort: effort },
    pickers,
  };
}
