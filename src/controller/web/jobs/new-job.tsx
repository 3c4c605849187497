import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Page, Problem } from '../../../shared/ui/states.tsx';
import type { IBacklogEntry } from '../../contracts/jobs/jobs.ts';
import type { IWork } from '../../contracts/jobs/options.ts';
import { useKeptForm } from '../parts/kept-form.ts';
import { useProject } from '../state/project.ts';
import { LimitFields, limitsIn, listIn, RuleFields, rulesIn, Switch, TextField, textIn } from './fields.tsx';

type IKind = 'job' | 'batch' | 'comparison';

const KINDS: [IKind, string][] = [
  ['job', 'One job'],
  ['batch', 'A backlog'],
  ['comparison', 'Best of several'],
];
const LAST_KIND = 'hq-job-kind';

function readWork(kind: IKind, form: FormData): IWork<IKind> {
  const number = (name: string): number | undefined =>
    textIn(form, name) === undefined ? undefined : Number(textIn(form, name));
  const [, provider, model, account] =
    /^([^/@]+)?(?:\/(.+?))?(?:@([a-z\d-]+))?$/i.exec(textIn(form, 'agent') ?? '') ?? [];
  const prompt = String(form.get('text'));
  const common = {
    provider,
    account,
    ...(model && { settings: { model } }),
    checks: listIn(form, 'check', '\n'),
    retries: number('retries'),
    rules: rulesIn(form),
    limits: limitsIn(form, 'each'),
    waitForQuota: form.has('waitForQuota'),
    fallback: listIn(form, 'fallback', ','),
  };
  if (kind === 'job') return { ...common, kind, prompt, worktree: form.has('worktree') };
  const several = { ...common, name: textIn(form, 'name'), budget: limitsIn(form, 'all') };
  return kind === 'batch'
    ? { ...several, kind, backlog: prompt, concurrency: number('concurrency') }
    : { ...several, kind, prompt, agents: listIn(form, 'agents', ',') };
}

function Preview({ entries }: { entries: IBacklogEntry[] }): VNode {
  return (
    <ul class="rows" aria-label="What was read">
      {entries.map(({ name, action, needs, checks }) => (
        <li key={name}>
          <b>{name}</b>
          <span class="muted">
            {[action.replace('-', ' '), needs.length > 0 && `after ${needs.join(', ')}`].filter(Boolean).join(' · ')}
          </span>
          {checks.map((check) => (
            <code key={check}>{check}</code>
          ))}
        </li>
      ))}
    </ul>
  );
}

export function NewJob(): VNode {
  const project = useProject();
  const { hq, status } = project;
  const [kind, setKind] = useState((sessionStorage.getItem(LAST_KIND) ?? 'job') as IKind);
  const [entries, setEntries] = useState<IBacklogEntry[]>();
  const work = useWork();
  const element = useRef<HTMLFormElement>(null);
  const forget = useKeptForm(`job ${project.id}`, element, '[name]:not([type="radio"])');
  // The same form again has the same ID, so that it starts nothing twice if the first answer was lost.
  const attempt = useRef({ content: '', id: '' });
  const readForm = (): FormData => new FormData(element.current as HTMLFormElement);
  const start = async (form: FormData): Promise<void> => {
    const content = JSON.stringify([kind, ...form.entries()]);
    if (attempt.current.content !== content) attempt.current = { content, id: crypto.randomUUID() };
    const fields = {
      id: attempt.current.id,
      workspaceRoot: textIn(form, 'workspaceRoot') ?? '',
      work: readWork(kind, form),
    };
    const when = textIn(form, 'when');
    if (when)
      await hq.schedules.add({
        ...fields,
        name: textIn(form, 'name'),
        ...(/^@|^(\S+\s+){4}/.test(when) ? { cron: when } : { at: when }),
      });
    const { job, batch } = when ? { job: null, batch: null } : await project.read({ ...fields, kind: 'job-start' });
    forget();
    project.go(
      ...(job ? ['jobs', job.id] : batch ? [batch.kind === 'comparison' ? 'compare' : 'batch', batch.id] : ['jobs']),
    );
  };
  const preview = async (): Promise<void> => {
    const form = readForm();
    setEntries(undefined);
    setEntries(
      (
        await project.read({
          kind: 'batch-preview',
          workspaceRoot: textIn(form, 'workspaceRoot') ?? '',
          work: readWork('batch', form) as IWork<'batch'>,
        })
      ).entries,
    );
  };
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    work.run(() => start(readForm()));
  };
  const choose = (chosen: IKind): void => {
    sessionStorage.setItem(LAST_KIND, chosen);
    setKind(chosen);
  };
  return (
    <Page title="New job" aside={<span class="chip">{project.name}</span>}>
      <form ref={element} class="stack" aria-label="New job" onSubmit={onSubmit}>
        <fieldset class="tiles">
          <legend>What to run</legend>
          {KINDS.map(([each, label]) => (
            <label key={each} class="choice">
              <input type="radio" name="kind" checked={each === kind} onChange={() => choose(each)} /> {label}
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
            <TextField key="agent" label="Agent" name="agent" placeholder="claude, or claude/opus@work" />
          )}
          {kind !== 'job' && (
            <TextField label="Name" name="name" placeholder={kind === 'batch' ? 'The same again continues it' : ''} />
          )}
          {kind === 'batch' && <TextField label="Jobs at once" name="concurrency" placeholder="1" />}
        </div>
        <label class="field">
          <span>Checks, a shell command on each line</span>
          <textarea name="check" rows={2} placeholder="npm test" autocapitalize="none" />
        </label>
        <RuleFields />
        <Switch label="Decline what no rule allows, and do not wait for me" name="isUnattended" />
        <LimitFields group="each" legend={kind === 'job' ? 'Limits' : 'Limits for each job'} />
        {kind !== 'job' && <LimitFields group="all" legend="Limits for all together" />}
        {kind === 'job' && <Switch label="Work in a Git worktree" name="worktree" defaultChecked />}
        <Switch label="Go on when a used-up quota resets" name="waitForQuota" />
        <div class="buttons">
          <TextField label="Retries of a failed check" name="retries" placeholder="2" />
          <TextField label="Who may take over at a quota" name="fallback" placeholder="codex, claude@work" />
        </div>
        <div class="buttons">
          <TextField label="When" name="when" placeholder="Now, or 23:00, or 0 2 * * 1-5" />
          <TextField label="Folder" name="workspaceRoot" defaultValue={status.allowedRoots[0]} required />
        </div>
        {kind === 'batch' && entries && <Preview entries={entries} />}
        <Problem message={work.error} />
        <div class="buttons">
          <button type="submit" class="primary" aria-disabled={work.isBusy}>
            Start
          </button>
          {kind === 'batch' && (
            <Action work={work} act={preview}>
              Show what it would run
            </Action>
          )}
        </div>
      </form>
    </Page>
  );
}
