import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { hasErrorCode } from '../../../shared/base/errors.ts';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Page, Problem } from '../../../shared/ui/states.tsx';
import { NAME_RULES, requireFreeName } from '../parts/thread-name.ts';
import { useProject } from '../state/project.ts';

const LAST_PROVIDER = 'hq-provider';

export function NewThread(): VNode {
  const project = useProject();
  const { providers, allowedRoots } = project.status;
  const work = useWork();
  const id = useRef(crypto.randomUUID());
  const isRetry = useRef(false);
  const preferred = providers.find(({ provider }) => provider === localStorage.getItem(LAST_PROVIDER)) ?? providers[0];
  const create = async (form: FormData): Promise<void> => {
    const text = (name: string): string | undefined => String(form.get(name) ?? '').trim() || undefined;
    const options = {
      provider: text('provider') ?? '',
      name: text('name'),
      workspaceRoot: text('workspaceRoot'),
      worktree: form.has('worktree') || undefined,
    };
    // A retry after a lost answer would find its own thread under the name.
    if (!isRetry.current) await requireFreeName(project, options.name);
    try {
      project.go('thread', (await project.hq.threads.create({ ...options, id: id.current })).id);
      localStorage.setItem(LAST_PROVIDER, options.provider);
    } catch (error) {
      // After a transport failure the thread may exist, so a retry keeps its ID. Any other retry needs a new one.
      isRetry.current = hasErrorCode(error, 'JG_AGENT_HQ_TRANSPORT_FAILED');
      if (!isRetry.current) id.current = crypto.randomUUID();
      throw error;
    }
  };
  const onSubmit = (event: SubmitEvent): void => {
    const form = new FormData(event.currentTarget as HTMLFormElement);
    event.preventDefault();
    work.run(() => create(form));
  };
  return (
    <Page title="New thread" aside={<span class="chip">{project.name}</span>}>
      <form class="stack narrow" aria-label="New thread" onSubmit={onSubmit}>
        <fieldset class="tiles">
          <legend>Agent</legend>
          {providers.map(({ provider }) => (
            <label class="choice" key={provider}>
              <input type="radio" name="provider" value={provider} defaultChecked={provider === preferred?.provider} />{' '}
              {provider}
            </label>
          ))}
        </fieldset>
        <label class="field">
          <span>
            Name <small>optional: letters, digits and hyphens</small>
          </span>
          <input type="text" name="name" placeholder="fix-login" {...NAME_RULES} />
        </label>
        <label class="field">
          <span>Folder</span>
          <input type="text" name="workspaceRoot" list="roots" defaultValue={allowedRoots[0]} required />
          <datalist id="roots">
            {allowedRoots.map((root) => (
              <option key={root} value={root} />
            ))}
          </datalist>
        </label>
        <label class="choice">
          <input type="checkbox" name="worktree" />
          <span>
            Work in a Git worktree <small>Its edits stay on a branch of its own until you merge them.</small>
          </span>
        </label>
        <Problem message={work.error} />
        <div class="buttons">
          <button type="submit" class="primary" aria-disabled={work.isBusy}>
            {work.isBusy ? 'Starting…' : 'Create thread'}
          </button>
        </div>
      </form>
    </Page>
  );
}
