import { type Signal, useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { Empty, Loaded, Problem } from '../../../shared/ui/states.tsx';
import { counted, describeMerged } from '../../contracts/worktrees/files-changes.ts';
import type { IMergePreview } from '../../contracts/worktrees/worktrees.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery, usePolling } from '../state/queries.ts';
import { ChangedFiles, Commits } from './changed-files.tsx';
import { Field, type IPanelProps, TOO_MANY_FILES, Warnings } from './panel.tsx';

/** How often the preview is read again, since no event tells of an edit or a commit that a person makes. */
const CHECK_MS = 5000;

/** How the work is to be merged. It outlasts the panel, so a merge that was refused can be tried again as it was. */
export interface IMergeChoices {
  message: string;
  check: string;
  squash: boolean;
}

export function MergePanel({
  threadId,
  work,
  change,
  children,
  choices,
}: IPanelProps & { choices: Signal<IMergeChoices> }): VNode {
  const project = useProject();
  const { message, check, squash } = choices.value;
  const choose = (fields: Partial<IMergeChoices>): void => {
    choices.value = { ...choices.value, ...fields };
  };
  const textChoice = (name: 'message' | 'check', label: string, placeholder: string): VNode => (
    <Field label={label}>
      <input
        type="text"
        value={choices.value[name]}
        placeholder={placeholder}
        onInput={({ currentTarget }) => choose({ [name]: currentTarget.value })}
      />
    </Field>
  );
  const query = useControllerQuery(
    `${threadId} ${squash}`,
    () => project.read({ kind: 'worktree-merge-preview', threadId, squash }),
    `thread:${threadId}`,
  );
  usePolling(query.reload, work.isBusy ? null : CHECK_MS);
  const replaced = useSignal<IMergePreview | undefined>(undefined);
  // The diff on the screen is replaced only when the person asks, so they never merge what they have not seen.
  const shown = useRef<IMergePreview | undefined>(undefined);
  if (
    shown.current === replaced.value ||
    !shown.current ||
    shown.current.isEmpty ||
    shown.current.isSquash !== squash ||
    shown.current.digest === query.value?.digest
  )
    shown.current = query.value;
  const showLatest = (): void => {
    replaced.value = shown.current;
  };
  return (
    <Loaded query={query} what="Comparing files">
      {(latest) => {
        const preview = shown.current ?? latest;
        const { digest, branch, into, fileCount, files, commits, isEmpty } = preview;
        const refusal = preview.refusal ?? (fileCount > files.length ? TOO_MANY_FILES : null);
        const merge = async (): Promise<string> => {
          const options = {
            squash: preview.isSquash,
            message: message.trim() || undefined,
            check: check.trim() || undefined,
          };
          const merged = await project.hq.worktrees.merge(threadId, { ...options, expectedDigest: digest });
          choose({ message: '' });
          return describeMerged(merged);
        };
        return (
          <>
            <div class="buttons">
              <span class="grow muted">{!isEmpty && `A merge changes ${counted(fileCount, 'file')} on ${into}`}</span>
              {children}
              {!isEmpty && !refusal && (
                <Action
                  work={work}
                  act={() => change(merge)}
                  class="primary"
                  question={`Merge these changes of ${branch} into ${into}?`}
                >
                  Merge
                </Action>
              )}
            </div>
            {latest.digest !== digest && !work.isBusy && (
              <div class="card buttons" role="status">
                <span class="grow">The files have changed since this was drawn.</span>
                <button type="button" onClick={showLatest}>
                  Show the new changes
                </button>
              </div>
            )}
            <Problem message={refusal ?? undefined} />
            <Warnings of={preview} />
            {isEmpty && <Empty icon="file" title="Nothing to merge" />}
            <div class="merge-choices">
              {!isEmpty && !refusal && (
                <>
                  {textChoice('message', 'Commit message', 'Worded from the conversation')}
                  {textChoice('check', 'Check that must pass', 'Optional, such as npm test')}
                </>
              )}
              {!isEmpty && (
                <label class="choice">
                  <input type="checkbox" checked={squash} onChange={() => choose({ squash: !squash })} /> Squash into
                  one commit
                </label>
              )}
            </div>
            <Commits title="Commits" commits={commits} />
            <ChangedFiles key={digest} comparison={preview} />
          </>
        );
      }}
    </Loaded>
  );
}
