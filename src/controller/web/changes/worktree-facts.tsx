// Where a worktree is, how its set-up went, and the output of its latest commands.

import type { VNode } from 'preact';
import { useCallback, useEffect, useState } from 'preact/hooks';
import { ignore } from '../../../shared/base/async.ts';
import { revealed, revealedLine } from '../../../shared/base/revealed.ts';
import { Action } from '../../../shared/ui/action.tsx';
import { Code } from '../../../shared/ui/code.tsx';
import { useInterval } from '../../../shared/ui/hooks.ts';
import { Problem } from '../../../shared/ui/states.tsx';
import type { IWorktreeLog } from '../../contracts/worktrees/delivery.ts';
import type { IWorktree } from '../../contracts/worktrees/worktrees.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';
import { NamedList } from './changed-files.tsx';
import type { IToolProps } from './tool-forms.tsx';

const LOG_CHARACTERS = 20_000;
const ASK_MS = 500;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes start with an escape character.
const COLOUR_CODE = /\u001b\[[\d;]*m/g;

function Log({ threadId, isRunning, isOpen }: { threadId: string; isRunning: boolean; isOpen: boolean }): VNode | null {
  const project = useProject();
  const [log, setLog] = useState<IWorktreeLog | undefined>();
  const refresh = useCallback(
    () => void project.read({ kind: 'worktree-output', threadId, limit: LOG_CHARACTERS }).then(setLog, ignore),
    [threadId],
  );
  useEffect(refresh, [refresh, isRunning]);
  useInterval(refresh, isRunning ? ASK_MS : null);
  if (!log?.text) return null;
  return (
    <details open={isOpen}>
      <summary>{log.step === null ? 'Output of the latest commands' : `Running: ${revealedLine(log.step)}`}</summary>
      <Code text={revealed(log.text.replace(COLOUR_CODE, '').replace(/\r\n?/g, '\n'))} />
    </details>
  );
}

/** Offers to run a set-up that has not succeeded, after showing whatever must be trusted for that. */
function UnfinishedSetup({ thread: { id, workspaceRoot, worktree }, work, change }: IToolProps): VNode {
  const project = useProject();
  const { hq } = project;
  const { value: config, error } = useControllerQuery(id, () => hq.config.read({ workspaceRoot }), `thread:${id}`);
  const needsTrust = config?.trust === 'untrusted' || config?.trust === 'changed';
  const asked = (needsTrust ? config.values : []).filter((each) => each.needsTrust);
  const setUp = (skip: boolean) => (): Promise<void> =>
    change(async (): Promise<string> => {
      if (needsTrust && !skip) await hq.config.trust({ workspaceRoot, expectedDigest: config.digest });
      await hq.worktrees.setUp(id, { skip });
      return skip ? 'The set-up is skipped.' : 'The set-up is done.';
    });
  return (
    <>
      <Problem
        message={
          error ??
          (worktree?.setup === 'failed' ? 'The set-up failed, so no turn starts.' : 'The set-up commands have not run.')
        }
      />
      <NamedList
        title="The project's configuration asks for this. Its commands run as you, outside any sandbox"
        names={asked.map(
          ({ key, value, state }) => `${key}: ${JSON.stringify(value)}${state === 'kept' ? ' is lifted' : ''}`,
        )}
      />
      <div class="buttons">
        <Action work={work} act={setUp(false)}>
          {needsTrust ? 'Trust it and set up' : 'Set up again'}
        </Action>
        <Action work={work} act={setUp(true)}>
          Skip the set-up
        </Action>
      </div>
    </>
  );
}

export function WorktreeFacts({
  worktree,
  showsOutput,
  ...props
}: IToolProps & { worktree: IWorktree; showsOutput: boolean }): VNode {
  const { workingDirectory, ports, pullRequest, setup } = worktree;
  const { id, state } = props.thread;
  const isUnfinished = setup === 'failed' || setup === 'untrusted' || (setup === 'pending' && state === 'closed');
  return (
    <>
      <p class="muted place">
        <code>{revealedLine(workingDirectory)}</code>
        {ports && ` · ports ${ports.first} to ${ports.last}`}
        {pullRequest && (
          <>
            {' · '}
            <a href={pullRequest.url} target="_blank" rel="noreferrer">
              Pull request {pullRequest.number}
            </a>
          </>
        )}
      </p>
      {isUnfinished && <UnfinishedSetup {...props} />}
      <Log
        threadId={id}
        isRunning={props.work.isBusy || state === 'starting'}
        isOpen={showsOutput || setup === 'failed'}
      />
    </>
  );
}
