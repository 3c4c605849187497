import type { VNode } from 'preact';
import { queryClient } from '../../../shared/ui/query.ts';
import { Loaded } from '../../../shared/ui/states.tsx';
import type { IModel } from '../../contracts/catalog/catalog.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { type Project, useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';
import type { Draft } from './draft.ts';

/** Listing models starts a CLI, so each provider's list is cached for as long as the page is open. */
function modelsOf(project: Project, provider: string): Promise<IModel[]> {
  return queryClient.fetchQuery({
    queryKey: ['models', project.id, provider],
    queryFn: () => project.hq.provider(provider).models(),
    staleTime: Infinity,
    gcTime: Infinity,
  });
}

interface IPickerProps {
  label: string;
  value: string;
  /** The label of the setting that applies when nothing is chosen. */
  fallback: string;
  choices: string[];
  onChange(value: string): void;
}

function Picker({ label, value, fallback, choices, onChange }: IPickerProps): VNode {
  return (
    <select
      class="quiet"
      aria-label={label}
      value={value}
      onChange={({ currentTarget }) => onChange(currentTarget.value)}
    >
      <option value="">{fallback}</option>
      {[...new Set([...choices, value])].map(
        (choice) => choice && choice !== fallback && <option key={choice}>{choice}</option>,
      )}
    </select>
  );
}

export function ModelPickers({
  thread: { provider, settings },
  draft,
}: {
  thread: IManagedThread;
  draft: Draft;
}): VNode {
  const project = useProject();
  const { value: models = [] } = useControllerQuery(provider, () => modelsOf(project, provider));
  const chosen = draft.content.model || settings.model;
  const efforts =
    (models.find(({ id }) => id === chosen) ?? models.find(({ isDefault }) => isDefault) ?? models[0])?.efforts ?? [];
  return (
    <>
      <Picker
        label="Model"
        value={draft.content.model}
        fallback={settings.model ?? 'Model: default'}
        choices={models.map(({ id }) => id)}
        onChange={(model) => draft.change({ model })}
      />
      {efforts.length > 0 && (
        <Picker
          label="Effort"
          value={draft.content.effort}
          fallback={settings.effort ?? 'Effort: default'}
          choices={efforts}
          onChange={(effort) => draft.change({ effort })}
        />
      )}
    </>
  );
}

export function SkillPicker({ threadId, onPick }: { threadId: string; onPick(name: string): void }): VNode {
  const project = useProject();
  const query = useControllerQuery(threadId, async () =>
    (await (await project.hq.threads.get(threadId)).skills()).filter(
      ({ isEnabled, kind }) => isEnabled && kind === 'skill',
    ),
  );
  return (
    <div class="skills">
      <Loaded query={query} what="Reading skills">
        {(skills) =>
          skills.length === 0 ? (
            <p class="muted">This thread has no skills.</p>
          ) : (
            skills.map(({ id, name, description }) => (
              <button type="button" class="quiet" key={id} onClick={() => onPick(name)}>
                <b>{name}</b> <span class="muted">{description}</span>
              </button>
            ))
          )
        }
      </Loaded>
    </div>
  );
}
