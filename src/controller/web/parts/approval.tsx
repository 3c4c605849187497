import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { revealed, revealedLine } from '../../../shared/base/revealed.ts';
import { Action } from '../../../shared/ui/action.tsx';
import { Code, LineCounts, WholeDiff } from '../../../shared/ui/code.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Link } from '../../../shared/ui/markdown.tsx';
import { Problem } from '../../../shared/ui/states.tsx';
import { type IReplyAnswer, isStaleApproval } from '../../client/sdk/approvals.ts';
import type { IApproval, IFileChange, IShownPresentation } from '../../contracts/threads/approvals.ts';
import { headingOf, revealedDiff } from '../../contracts/threads/file-changes.ts';
import { fieldsOf } from '../../contracts/threads/forms.ts';
import { useClickGuard } from '../state/click-guard.ts';
import { useProject } from '../state/project.ts';
import { answersIn, contentIn, FormField, Question } from './approval-forms.tsx';
import { baseName } from './format.ts';
import { useKeptForm } from './kept-form.ts';

function FileChange({ change, isHeaded }: { change: IFileChange; isHeaded: boolean }): VNode {
  return (
    <div>
      <p class="path">
        {isHeaded && revealedLine(headingOf(change))} <LineCounts added={change.added} removed={change.removed} />
      </p>
      {change.notes.map((note) => (
        <p key={note}>{revealedLine(note)}</p>
      ))}
      {change.diff !== '' && <WholeDiff text={revealedDiff(change)} />}
    </div>
  );
}

function Subject({ presentation }: { presentation: IShownPresentation }): VNode {
  const { title, command, cwd, detail, input, remark, changes = [], questions, elicitation } = presentation;
  if (questions.length > 0)
    return (
      <>
        {questions.map((each) => (
          <Question key={each.id} {...each} />
        ))}
      </>
    );
  if (elicitation)
    return (
      <>
        <p>{revealed(elicitation.message)}</p>
        {elicitation.mode === 'url' ? (
          <Link to={elicitation.url}>{revealed(elicitation.url)}</Link>
        ) : (
          fieldsOf(elicitation.schema).map((field) => <FormField key={field.name} field={field} />)
        )}
      </>
    );
  // A plan is shown as source text, since rendered Markdown can hide a link's target or a comment.
  const more = changes.length === 0 && detail.trim() !== '' && detail !== command && detail !== input && (
    <Code text={revealed(detail)} />
  );
  return (
    <>
      {remark && <p>{revealed(remark)}</p>}
      {command !== null && <Code text={revealed(command)} language="bash" />}
      {input && <Code text={revealed(input)} language="json" />}
      {changes.map((change) => (
        <FileChange change={change} isHeaded={headingOf(change) !== title} />
      ))}
      {more && (command !== null || input) ? (
        <details class="call">
          <summary>
            <Icon name="chevron" /> Details {cwd && <code>in {revealed(baseName(cwd))}</code>}
          </summary>
          {more}
        </details>
      ) : (
        more
      )}
    </>
  );
}

/**
 * The card of an approval. It keeps showing the version that it first rendered, and a reply sends that version's
 * digest. If the approval changes, it can only be denied until the person asks to see the new version.
 */
export function Approval({ approval: { id, kind, presentation: latest } }: { approval: IApproval }): VNode | null {
  const project = useProject();
  const card = useRef<HTMLFormElement>(null);
  const work = useClickGuard(card, useWork());
  const forget = useKeptForm(`approval ${id}`, card);
  const [presentation, setPresentation] = useState(latest);
  const [isStale, setStale] = useState(false);
  useEffect(() => {
    if (latest && latest.digest !== presentation?.digest) setStale(true);
  }, [latest?.digest]);
  if (!presentation || !latest) return null;
  const { title, command, decisions, questions, elicitation, alwaysRules, options = [] } = presentation;
  const reply = (answer: IReplyAnswer): Promise<unknown> =>
    project.hq.approvals
      .reply(id, answer, { expectedDigest: presentation.digest })
      .then(forget, (error: unknown): void => {
        if (!isStaleApproval(error)) throw error;
        setStale(true);
      });
  const showAgain = async (): Promise<void> => {
    setPresentation((await project.read({ kind: 'approval', approvalId: id })).presentation);
    setStale(false);
    card.current?.scrollIntoView();
  };
  const schema = elicitation?.mode === 'form' ? elicitation.schema : undefined;
  const isForm = kind === 'question' || schema !== undefined;
  const onSubmit = (event: SubmitEvent): void => {
    const form = new FormData(event.currentTarget as HTMLFormElement);
    event.preventDefault();
    work.run(async () => reply(schema ? contentIn(form, schema) : answersIn(form, questions)));
  };
  const offered = options.filter((option) => !isStale || option.kind.startsWith('reject'));
  const choices: [answer: IReplyAnswer, label: string, isOffered: boolean][] = [
    ['accept', kind === 'elicitation' ? 'Done' : 'Allow', !isForm && decisions.includes('accept')],
    ['always', 'Always in this thread', Boolean(alwaysRules?.length) && decisions.includes('accept')],
    ['acceptForSession', 'Allow for this session', !isForm && decisions.includes('acceptForSession')],
    ['decline', isForm ? 'Skip' : 'Deny', true],
  ];
  return (
    <form ref={card} class="card warn approval" aria-label={`Request: ${title}`} onSubmit={onSubmit}>
      <h2>
        {questions.length > 0 ? 'It asks you' : title === `Run ${command}` ? 'Run this command?' : revealed(title)}
      </h2>
      <Subject presentation={presentation} />
      <Problem message={isStale ? 'A file has changed since this was shown, so nothing is allowed yet.' : work.error} />
      <div class="buttons">
        {isStale && (
          <Action work={work} act={showAgain} class="primary">
            Show it as it is now
          </Action>
        )}
        {isForm && (
          <button type="submit" class="primary" aria-disabled={work.isBusy}>
            Answer
          </button>
        )}
        {offered.map(({ id: optionId, label, kind: effect, decision }) => (
          <Action
            key={optionId}
            work={work}
            act={() => reply({ optionId })}
            class={decision === 'accept' ? 'primary' : ''}
          >
            {revealed(label)} {effect.endsWith('always') && <small>remembered by the agent</small>}
          </Action>
        ))}
        {choices.map(
          ([answer, label, isOffered]) =>
            isOffered &&
            (answer === 'decline' || !isStale) &&
            !options.some(({ decision }) => decision === answer) && (
              <Action key={label} work={work} act={() => reply(answer)} class={answer === 'accept' ? 'primary' : ''}>
                {label}
              </Action>
            ),
        )}
      </div>
    </form>
  );
}
