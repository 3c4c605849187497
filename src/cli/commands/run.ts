import { existsSync, realpathSync } from 'node:fs';
import { type HqClient, isUuid } from '../../client/sdk/client.ts';
import { type ITurnOutcome, type ITurnStatus, unsettledOutcome } from '../../client/sdk/outcome.ts';
import type { Turn } from '../../client/sdk/turn.ts';
import type { IWaitOptions } from '../../client/sdk/turn-wait.ts';
import { invalidRequest } from '../../contracts/errors.ts';
import { withClient } from '../client.ts';
import type { Invocation } from '../command.ts';
import { printError, printJson, printNote, printText } from '../output.ts';
import { readPrompt } from '../prompt-text.ts';
import { threadForRun } from '../run-thread.ts';
import { describeRequest, terminalHandlers } from '../terminal/ask.ts';
import { TurnView } from '../terminal/turn-view.ts';

const EXIT_INTERRUPTED = 130;
const EXIT_STATUSES: Record<ITurnStatus, number> = {
  completed: 0,
  failed: 1,
  'needs-approval': 3,
  paused: 3,
  uncertain: 4,
  timeout: 4,
  interrupted: EXIT_INTERRUPTED,
  canceled: EXIT_INTERRUPTED,
};

/** What a person should know, or do next, about a turn that did not simply complete or fail. */
async function advise(
  hq: HqClient,
  { status, actionId, threadId, approvalId, failure }: ITurnOutcome,
): Promise<string> {
  const waitAgain = `jg-agent-hq wait ${actionId}`;
  if (approvalId) {
    const { result: approval } = await hq.request({ kind: 'approval', approvalId });
    const whose =
      approval.actionId === actionId ? 'The agent' : 'This input is held up by an earlier turn, whose agent';
    const accept = approval.kind === 'question' ? `answer ${approvalId} ANSWER...` : `approve ${approvalId}`;
    return `${whose} is waiting for you.\n${describeRequest(approval)}\n  jg-agent-hq ${accept}\n  jg-agent-hq deny ${approvalId}\nThen: ${waitAgain}`;
  }
  if (status === 'timeout') return `The turn is still going. Follow it with: ${waitAgain}`;
  if (status === 'interrupted') return 'The turn was interrupted.';
  if (status === 'canceled') return 'The input was withdrawn before it ran.';
  const { name, state } = (await hq.request({ kind: 'managed-thread', threadId })).result;
  if (status === 'paused') {
    return `The input is paused, because the turn before it did not complete.\n  jg-agent-hq queue-resume ${name}\n  jg-agent-hq queue-cancel ${actionId}\nThen: ${waitAgain}`;
  }
  const next =
    state === 'uncertain' ? ` Once you know that the agent has stopped, run: jg-agent-hq recover ${name}` : '';
  return `It is uncertain how this turn ended, and it will not be sent again. ${failure?.message ?? ''}${next}`;
}

/** Shows a turn until it has an outcome, prints that, and returns the exit status. */
async function follow(hq: HqClient, invocation: Invocation, turn: Turn, view: TurnView): Promise<number> {
  for await (const event of turn) view.show(event);
  const outcome = await turn.latest;
  view.finish(outcome);
  if (invocation.has('json')) printJson({ schemaVersion: 1, kind: invocation.name, result: outcome });
  if (outcome.status === 'failed' && outcome.failure) printError(outcome.failure, invocation.has('json'));
  else if (outcome.status !== 'completed' && !invocation.has('json')) printNote(await advise(hq, outcome));
  return EXIT_STATUSES[outcome.status];
}

function withView(
  invocation: Invocation,
  work: (hq: HqClient, view: TurnView, options: IWaitOptions) => Promise<number>,
): Promise<number> {
  const view = new TurnView({ isJson: invocation.has('json'), isStreamed: invocation.has('stream') });
  const options = { timeoutMs: invocation.milliseconds('timeout'), ...terminalHandlers(view) };
  const leave = (): void => {
    view.stop();
    process.exit(EXIT_INTERRUPTED);
  };
  view.onInterrupt = leave;
  process.on('SIGINT', (): void => {
    const handle = view.onInterrupt;
    view.onInterrupt = leave;
    handle();
  });
  return withClient(invocation, (hq) => work(hq, view, options)).finally(() => view.stop());
}

export async function run(invocation: Invocation): Promise<number> {
  const id = invocation.text('id')?.trim().toLowerCase();
  if (id !== undefined && !isUuid(id)) throw invalidRequest('--id takes a UUID. Make one with "uuidgen".');
  const text = await readPrompt(invocation.positionals);
  const workspace = invocation.text('workspace-root');
  const target = {
    inputId: id,
    thread: invocation.text('thread'),
    provider: invocation.text('provider')?.trim().toLowerCase(),
    workspaceRoot: workspace && existsSync(workspace) ? realpathSync(workspace) : workspace,
  };
  return withView(invocation, async (hq: HqClient, view: TurnView, options: IWaitOptions): Promise<number> => {
    const thread = await threadForRun(hq, target);
    if (!invocation.has('detach')) {
      const turn = thread.send(text, { id, ...options });
      view.onInterrupt = (): void => {
        view.status('Stopping. Press Ctrl-C again to leave at once');
        turn.interrupt().catch((error: Error) => view.note(error.message));
      };
      return follow(hq, invocation, turn, view);
    }
    const { id: actionId } = await thread.send(text, { id }).accepted;
    view.stop();
    if (invocation.has('json'))
      printJson({
        schemaVersion: 1,
        kind: 'run',
        result: { ...unsettledOutcome('timeout', actionId, thread.id), status: 'detached' },
      });
    else printText(`${actionId}\n`);
    return 0;
  });
}

/** Ctrl-C here only leaves: the turn is not this command's to stop. */
export function wait(invocation: Invocation): Promise<number> {
  return withView(
    invocation,
    async (hq: HqClient, view: TurnView, options: IWaitOptions): Promise<number> =>
      follow(hq, invocation, await hq.turns.get(invocation.argument(0), options), view),
  );
}
