// The bar of the Changes view, with the form that it opens, and the comments that wait to be sent.

import type { VNode } from 'preact';
import { revealedLine } from '../../../shared/base/revealed.ts';
import { Action } from '../../../shared/ui/action.tsx';
import { counted } from '../../contracts/worktrees/files-changes.ts';
import { useProject } from '../state/project.ts';
import { placeOf } from './comments.ts';
import { CommentField } from './line-diff.tsx';
import {
  CommandForm,
  CommitForm,
  HandoffForm,
  type IToolProps,
  PruneForm,
  PullRequestForm,
  ReviewForm,
  UpdateForm,
} from './tool-forms.tsx';

type IForms = Record<string, (props: IToolProps) => VNode>;

const WORKTREE_FORMS: IForms = {
  Commit: CommitForm,
  Update: UpdateForm,
  'Pull request': PullRequestForm,
  'Run a command': CommandForm,
};
const THREAD_FORMS: IForms = { Review: ReviewForm, 'Hand off': HandoffForm };

export function Tools({
  open,
  onOpen,
  ...props
}: IToolProps & { open: string | null; onOpen(name: string | null): void }): VNode {
  const forms: IForms = props.thread.worktree ? { ...WORKTREE_FORMS, ...THREAD_FORMS, Prune: PruneForm } : THREAD_FORMS;
  const Form = forms[open ?? ''];
  return (
    <>
      <div class="buttons">
        {Object.keys(forms).map((name) => (
          <button
            type="button"
            key={name}
            aria-expanded={open === name}
            onClick={() => onOpen(open === name ? null : name)}
          >
            {name}
          </button>
        ))}
      </div>
      {Form && <Form key={open} {...props} />}
    </>
  );
}

/** Lists every comment, since one whose line the diff no longer shows would otherwise be sent unseen. */
export function UnsentComments({ thread, comments, work, change }: IToolProps): VNode | null {
  const project = useProject();
  const written = comments.written();
  if (written.length === 0) return null;
  const send = async (): Promise<string> => {
    const { list, actionId: id } = comments.content;
    const message = comments.toMessage();
    await (await project.hq.threads.get(thread.id)).send(message, { id }).accepted;
    comments.remove(list.map((each) => each.id));
    return `Sent ${counted(written.length, 'comment')} to the agent.`;
  };
  return (
    <section class="card" aria-label="Comments">
      <details>
        <summary>{counted(written.length, 'comment')} to send</summary>
        {comments.content.list.map((comment) => (
          <div key={comment.id}>
            <code>{revealedLine(placeOf(comment))}</code>
            <CommentField comment={comment} comments={comments} />
          </div>
        ))}
      </details>
      <div class="buttons">
        <Action work={work} act={() => change(send)} class="primary">
          Send to the agent
        </Action>
      </div>
    </section>
  );
}
