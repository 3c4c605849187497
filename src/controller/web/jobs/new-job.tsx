import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { useWork } from '../../../shared/ui/hooks.ts';
import { go } from '../../../shared/ui/route.ts';
import { Page, Problem } from '../../../shared/ui/states.tsx';
import { parseLimits } from '../../contracts/jobs/amounts.ts';
import type { IWork } from '../../contracts/jobs/options.ts';
import { connection } from '../state/connection.ts';

type IKind = 'job' | 'batch' | 'comparison';

const KINDS: [IKind, string][] = [
  ['job', 'One job'],
  ['batch', 'A backlog'],
  ['comparison', 'Best of several'],
];
const LIMIT_LABELS = { maxCost: 'Cost limit', maxTokens: 'Token limit', timeLimit: 'Time limit' };

function TextField({
  label,
  ...input
}: {
  label: string;
  name: string;
  placeholder?: string;
  defaultValue?: string | undefined;
  required?: boolean;
}): VNode {
  return (
    <label class="field grow">
      <span>{label}</span>
      <input type="text" {...input} />
    </label>
  );
}

function Switch({ label, ...input }: { label: string; name: string; defaultChecked?: boolean }): VNode {
  return (
    <label class="choice">
      <input type="checkbox" {...input} /> {label}
    </label>
  );
}

function readWork(kind: IKind, form: FormData): IWork<IKind> {
  const text = (name: string): string | undefined => String(form.get(name) ?? '').trim() || undefined;
  const list = (name: string, separator: string): string[] =>
    text(name)
      ?.split(separator)
      .map((each) => each.trim())
      .filter(Boolean) ?? [];
  const limits = parseLimits(
    { maxCost: text('maxCost'), maxTokens: text('maxTokens'), timeLimit: text('timeLimit') },
    (key) => LIMIT_LABELS[key],
  );
  const prompt = String(form.get('text'));
  const common = {
    provider: text('provider'),
    checks: list('check', '\n'),
    rules: { allow: list('allow', '\n'), unmatched: form.has('isUnattended') ? ('deny' as const) : undefined },
    waitForQuota: form.has('waitForQuota'),
  };
  if (kind === 'batch')
    return {
      ...common,
      kind,
      backlog: prompt,
      name: text('name'),
      concurrency: Number(text('concurrency') ?? 1),
      budget: limits,
    };
  return kind === 'job'
    ? { ...common, kind, prompt, limits, worktree: form.has('worktree') }
    : { ...common, kind, prompt, limits, agents: list('agents', ',') };
}

export function NewJob(): VNode {
  const [kind, setKind] = useState<IKind>('job');
  const work = useWork();
  // The same form again has the same ID, so that it starts nothing twice if the first answer was lost.
  const attempt = useRef({ content: '', id: '' });
  const { hq, status } = connection;
  const start = async (form: FormData): Promise<void> => {
    const content = JSON.stringify([kind, ...form.entries()]);
    if (attempt.current.content !== content) attempt.current = { content, id: crypto.randomUUID() };
    const fields = {
      id: attempt.current.id,
      workspaceRoot: String(form.get('workspaceRoot')).trim(),
      work: readWork(kind, form),
    };
    const when = String(form.get('when')).trim();
    if (when) {
      await hq.schedules.add({ ...fields, ...(/^@|^(\S+\s+){4}/.test(when) ? { cron: when } : { at: when }) });
      return go('jobs');
    }
    const { job, batch } = (await hq.request({ ...fields, kind: 'job-start' })).result;
    go(...(job ? ['jobs', job.id] : batch?.kind === 'comparison' ? ['compare', batch.id] : ['jobs']));
  };
  const onSubmit = (event: SubmitEvent): void => {
    const form = new FormData(event.currentTarget as HTMLFormElement);
    event.preventDefault();
    work.run(() => start(form));
  };
  return (
    <Page title="New job">
      <form class="stack" aria-label="New job" onSubmit={onSubmit}>
        <fieldset class="tiles">
          <legend>What to run</legend>
          {KINDS.map(([each, label]) => (
            <label key={each} class="choice">
              <input type="radio" name="kind" checked={each === kind} onChange={() => setKind(each)} /> {label}
            </label>
          ))}
        </fieldset>
        <label class="field">
          <span>{kind === 'batch' ? 'Backlog, as a Markdown list, YAML or JSON lines' : 'Prompt'}</span>
          <textarea name="text" rows={6} required />
        </label>
        <div class="buttons">
          {kind === 'comparison' ? (
            <TextField
              key="agents"
              label="Agents"
              name="agents"
              defaultValue={status.providers
                .map(({ provider }) => provider)
                .slice(0, 2)
                .join(', ')}
              required
            />
          ) : (
            <TextField key="provider" label="Provider" name="provider" placeholder="The configured one" />
          )}
          {kind === 'batch' && <TextField label="Name" name="name" placeholder="The same again continues it" />}
          {kind === 'batch' && <TextField label="Jobs at once" name="concurrency" placeholder="1" />}
        </div>
        <label class="field">
          <span>Checks, a shell command on each line</span>
          <textarea name="check" rows={2} placeholder="npm test" />
        </label>
        <label class="field">
          <span>Allow, a rule on each line</span>
          <textarea name="allow" rows={2} placeholder="file:**" />
        </label>
        <div class="buttons">
          <TextField label={LIMIT_LABELS.maxCost} name="maxCost" placeholder="$5" />
          <TextField label={LIMIT_LABELS.maxTokens} name="maxTokens" placeholder="2M" />
          <TextField label={LIMIT_LABELS.timeLimit} name="timeLimit" placeholder="30m" />
        </div>
        {kind === 'job' && <Switch label="Work in a Git worktree" name="worktree" defaultChecked />}
        <Switch label="Decline what no rule allows, and do not wait for me" name="isUnattended" />
        <Switch label="Go on when a used-up quota resets" name="waitForQuota" />
        <div class="buttons">
          <TextField label="When" name="when" placeholder="Now, or 23:00, or 0 2 * * 1-5" />
          <TextField label="Workspace" name="workspaceRoot" defaultValue={status.allowedRoots[0]} required />
        </div>
        <Problem message={work.error} />
        <div class="buttons">
          <button type="submit" class="primary" aria-disabled={work.isBusy}>
            Start
          </button>
        </div>
      </form>
    </Page>
  );
}
