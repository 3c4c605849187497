import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { IReplyAnswer } from '../../client/sdk/approvals.ts';
import type { IApproval, IApprovalPresentation } from '../../contracts/approvals.ts';
import { fieldsOf } from '../../contracts/forms.ts';
import { connection } from '../state/connection.ts';
import { useWork } from '../state/hooks.ts';
import { useSteady } from '../state/steady.ts';
import { Action } from './action.tsx';
import { answersIn, contentIn, FormField, Question } from './approval-forms.tsx';
import { Code, Diff } from './code.tsx';
import { baseName, revealed } from './format.ts';
import { Icon } from './icon.tsx';
import { Link } from './markdown.tsx';
import { Problem } from './states.tsx';

function Subject({ kind, presentation }: { kind: IApproval['kind']; presentation: IApprovalPresentation }): VNode {
  const { command, cwd, detail, questions, elicitation } = presentation;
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
          <Link to={elicitation.url}>{elicitation.url}</Link>
        ) : (
          fieldsOf(elicitation.schema).map((field) => <FormField key={field.name} field={field} />)
        )}
      </>
    );
  const shown = revealed(detail);
  // Its source, since rendered Markdown can hide a link's target or a comment.
  if (kind === 'plan') return <Code text={shown} />;
  const more =
    detail.trim() !== '' && detail !== command && (kind === 'file' ? <Diff text={shown} /> : <Code text={shown} />);
  if (command === null) return <>{more}</>;
  return (
    <>
      <Code text={revealed(command)} language="bash" />
      {more && (
        <details class="call" open={kind !== 'command'}>
          <summary>
            <Icon name="chevron" /> Details {cwd && <code>in {revealed(baseName(cwd))}</code>}
          </summary>
          {more}
        </details>
      )}
    </>
  );
}

/** A request that waits for a person. All that it shows is the agent's own text. */
export function Approval({ approval: { id, kind, presentation } }: { approval: IApproval }): VNode | null {
  const card = useRef<HTMLFormElement>(null);
  const work = useSteady(card, useWork());
  if (!presentation) return null;
  const { title, command, decisions, questions, elicitation, alwaysRules, options = [] } = presentation;
  const reply = (answer: IReplyAnswer): Promise<unknown> => connection.hq.approvals.reply(id, answer);
  const schema = elicitation?.mode === 'form' ? elicitation.schema : undefined;
  const isForm = kind === 'question' || schema !== undefined;
  const onSubmit = (event: SubmitEvent): void => {
    const form = new FormData(event.currentTarget as HTMLFormElement);
    event.preventDefault();
    work.run(async () => reply(schema ? contentIn(form, schema) : answersIn(form, questions)));
  };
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
      <Subject kind={kind} presentation={presentation} />
      <Problem message={work.error} />
      <div class="buttons">
        {isForm && (
          <button type="submit" class="primary" aria-disabled={work.isBusy}>
            Answer
          </button>
        )}
        {options.map(({ id: optionId, label, kind: effect, decision }) => (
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
