// The forms of the Changes view: each asks for what one command of the worktree needs, and runs it.

import type { ComponentChildren, VNode } from 'preact';
import { Loaded } from '../../../shared/ui/states.tsx';
import { conflictPrompt } from '../../client/sdk/worktrees.ts';
import { HANDOFF_PROMPT } from '../../contracts/threads/own-prompts.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { counted, describeResult } from '../../contracts/worktrees/files-changes.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';
import type { Comments } from './comments.ts';
import { Field, type IPanelProps } from './panel.tsx';

export interface IToolProps extends Pick<IPanelProps, 'work' | 'change'> {
  thread: IManagedThread;
  comments: Comments;
}

/** Gives a field's text, or undefined if it is blank or an unchecked box. */
type IRead = (name: string) => string | undefined;

function Form({
  work,
  change,
  submit,
  act,
  children,
}: IToolProps & { submit: string; act(read: IRead): Promise<string>; children: ComponentChildren }): VNode {
  const onSubmit = (event: SubmitEvent): void => {
    const form = new FormData(event.currentTarget as HTMLFormElement);
    event.preventDefault();
    work.run(() => change(() => act((name) => String(form.get(name) ?? '').trim() || undefined)));
  };
  return (
    <form class="card" aria-label={submit} onSubmit={onSubmit}>
      {children}
      <div class="buttons">
        <button type="submit" class="primary" aria-disabled={work.isBusy}>
          {submit}
        </button>
      </div>
    </form>
  );
}

function Checkbox({ name, children }: { name: string; children: ComponentChildren }): VNode {
  return (
    <label class="choice">
      <input type="checkbox" name={name} /> {children}
    </label>
  );
}

function ProviderField({ label, other }: { label: string; other: string }): VNode {
  const project = useProject();
  const ids = project.status.providers.map(({ provider }) => provider);
  return (
    <Field label={label}>
      <select name="provider">
        {[...ids.filter((id) => id !== other), other].map((id) => (
          <option key={id}>{id}</option>
        ))}
      </select>
    </Field>
  );
}

export function CommitForm(props: IToolProps): VNode {
  const project = useProject();
  const { id } = props.thread;
  const query = useControllerQuery(id, () => project.hq.worktrees.describe(id));
  const act = async (read: IRead): Promise<string> =>
    describeResult(await project.hq.worktrees.commit(id, { message: read('message') }));
  return (
    <Loaded query={query} what="Wording the message">
      {({ title, body }) => (
        <Form {...props} submit="Commit on its branch" act={act}>
          <Field label="Message">
            <textarea name="message" rows={5} defaultValue={`${title}\n\n${body}`.trim()} />
          </Field>
        </Form>
      )}
    </Loaded>
  );
}

export function UpdateForm(props: IToolProps): VNode {
  const project = useProject();
  const { id, workspaceRoot } = props.thread;
  const act = async (read: IRead): Promise<string> => {
    const { hq } = project;
    const result = await hq.worktrees.update(id, { from: read('from'), keepConflicts: read('resolve') !== undefined });
    if (result.conflicts.length === 0) return describeResult(result);
    const { values } = await hq.config.read({ workspaceRoot });
    const allow = values.filter(({ key, state }) => key === 'rules.allow' && state === 'in-force');
    const rules = { allow: allow.map(({ value }) => String(value)) };
    await (await hq.threads.get(id)).send(conflictPrompt(result), { rules }).accepted;
    return `${describeResult(result)} The agent is resolving them.`;
  };
  return (
    <Form {...props} submit="Bring it in" act={act}>
      <Field label="Branch to bring in">
        <input type="text" name="from" placeholder="The one that it started from" />
      </Field>
      <Checkbox name="resolve">Have the agent resolve any conflicts</Checkbox>
    </Form>
  );
}

export function PullRequestForm(props: IToolProps): VNode {
  const project = useProject();
  const { id, worktree } = props.thread;
  const query = useControllerQuery(id, () => project.hq.worktrees.describe(id, 'pull-request'));
  return (
    <Loaded query={query} what="Wording the pull request">
      {(proposed) => {
        // A field that was not edited is not sent, so an edit that was made on GitHub stays.
        const act = async (read: IRead): Promise<string> => {
          const edited = (name: 'title' | 'body'): string | undefined =>
            read(name) === proposed[name] ? undefined : (read(name) ?? '');
          const options = {
            title: edited('title'),
            body: edited('body'),
            isDraft: read('draft') !== undefined,
            withMine: read('mine') !== undefined,
          };
          return describeResult(await project.hq.worktrees.openPullRequest(id, options));
        };
        return (
          <Form {...props} submit={worktree?.pullRequest ? 'Push and update it' : 'Push and open it'} act={act}>
            <Field label="Title">
              <input type="text" name="title" required defaultValue={proposed.title} />
            </Field>
            <Field label="Body">
              <textarea name="body" rows={6} defaultValue={proposed.body} />
            </Field>
            {!worktree?.pullRequest && <Checkbox name="draft">Open it as a draft</Checkbox>}
            <Checkbox name="mine">Also publish my unpushed commits that the work builds on</Checkbox>
          </Form>
        );
      }}
    </Loaded>
  );
}

export function CommandForm(props: IToolProps): VNode {
  const project = useProject();
  const act = async (read: IRead): Promise<string> => {
    const { exitCode } = await project.hq.worktrees.exec(props.thread.id, read('command') ?? '');
    return exitCode === null ? 'The command did not finish.' : `The command exited with status ${exitCode}.`;
  };
  return (
    <Form {...props} submit="Run it" act={act}>
      <Field label="Command">
        <input type="text" name="command" required placeholder="npm test" />
      </Field>
    </Form>
  );
}

export function ReviewForm(props: IToolProps): VNode {
  const project = useProject();
  const { thread, comments } = props;
  const act = async (read: IRead): Promise<string> => {
    const { provider, summary, findings } = await project.hq.worktrees.review(thread.id, {
      provider: read('provider'),
      focus: read('focus'),
    });
    for (const { file: path, line, severity, title, detail } of findings)
      comments.add({ path, line, side: 'new', code: '', text: `${title} (${severity}, by ${provider})\n${detail}` });
    return `${summary} ${counted(findings.length, 'finding')}${findings.length > 0 ? ', now among the comments' : ''}.`;
  };
  return (
    <Form {...props} submit="Start the review" act={act}>
      <ProviderField label="Reviewer" other={thread.provider} />
      <Field label="What to look at above all">
        <input type="text" name="focus" placeholder="Optional" />
      </Field>
      {props.work.isBusy && <p role="status">The reviewer is reading. Keep this page open.</p>}
    </Form>
  );
}

export function HandoffForm(props: IToolProps): VNode {
  const project = useProject();
  const { id, provider } = props.thread;
  const act = async (read: IRead): Promise<string> => {
    const successor = await (await project.hq.threads.get(id)).handOff({ provider: read('provider') ?? '' });
    await successor.send(read('prompt') ?? HANDOFF_PROMPT).accepted.finally(() => project.go('thread', successor.id));
    return '';
  };
  return (
    <Form {...props} submit="Hand it off" act={act}>
      <ProviderField label="Agent that takes over" other={provider} />
      <Field label="What to ask">
        <textarea name="prompt" rows={3} placeholder={HANDOFF_PROMPT} />
      </Field>
    </Form>
  );
}

export function PruneForm(props: IToolProps): VNode {
  const project = useProject();
  const query = useControllerQuery('prune', () => project.hq.worktrees.prune({ dryRun: true }));
  return (
    <Loaded query={query} what="Looking for merged worktrees">
      {({ removed, kept }) => {
        const act = async (): Promise<string> => {
          for (const { threadId } of removed) await project.hq.worktrees.remove(threadId);
          return `Removed ${counted(removed.length, 'worktree')}.`;
        };
        const stays = kept.map(({ name, reason }) => <p key={name}>{`${name} is merged, and stays. ${reason}`}</p>);
        if (removed.length === 0) return <div class="card">{stays.length > 0 ? stays : 'No worktree is merged.'}</div>;
        return (
          <Form {...props} submit="Remove them" act={act}>
            <p>These are merged, and removing them loses nothing: {removed.map(({ name }) => name).join(', ')}.</p>
            {stays}
          </Form>
        );
      }}
    </Loaded>
  );
}
