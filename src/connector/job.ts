// A job runs one agent request: it claims the request, sends it to a local thread, and posts the response.

import type { IApprovalHandlers, IPendingApproval } from '../controller/client/sdk/approvals.ts';
import type { ITurnOutcome } from '../controller/client/sdk/outcome.ts';
import type { Turn } from '../controller/client/sdk/turn.ts';
import { HubError, type IHubResponse, type IHubRuntime } from '../hub/contracts/index.ts';
import { deferred, onAbort } from '../shared/base/async.ts';
import { HqError, hasErrorCode } from '../shared/base/errors.ts';
import { Claim, type IWorkAddress } from './claim.ts';
import { type IConnector, redactForHub } from './context.ts';
import { ProgressPublisher } from './progress.ts';
import type { IJob } from './state.ts';
import { actionIdOf, keyOf, promptFor, rememberRequest, threadFor } from './threads.ts';

/** A failed response. It carries only a code, since an error's message can name local paths and accounts. */
function failureOf(code: string): IHubResponse {
  return { content: '', status: 'failed', error: { code: code.replace('JG_AGENT_HQ_', '').toLowerCase() } };
}

export function responseOf(connector: IConnector, { status, text, failure, isPruned }: ITurnOutcome): IHubResponse {
  if (status === 'completed' && !isPruned) return { content: redactForHub(connector, text ?? ''), status };
  return failureOf(isPruned ? 'pruned' : status === 'failed' ? failure.code : status);
}

/** Approval handlers that only report the request. The person answers it on this machine, never through the hub. */
function localApprovalHandlers(
  { report }: IConnector,
  requestId: string,
  publisher: ProgressPublisher,
): IApprovalHandlers {
  const wait = ({ id, threadId }: IPendingApproval, signal: AbortSignal): Promise<undefined> => {
    publisher.awaitApproval(id, signal);
    report({
      type: 'approval',
      message: `The agent needs your approval. Run "jg-agent-hq approval --approval-id ${id}", or "jg-agent-hq ui".`,
      threadId,
      requestId,
    });
    return new Promise((resolve) => onAbort(signal, () => resolve(undefined)));
  };
  return { onApproval: wait, onQuestion: wait, onElicitation: wait };
}

/** Finds the controller's turn for a request, if the request was ever sent to it. */
export function findTurn(
  { hq }: Pick<IConnector, 'hq'>,
  requestId: string,
  handlers: IApprovalHandlers = {},
): Promise<Turn | undefined> {
  return hq.turns.get(actionIdOf(requestId), handlers).catch((error: unknown): undefined => {
    if (!hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND')) throw error;
  });
}

async function send(
  connector: IConnector,
  runtime: IHubRuntime,
  claim: Claim,
  handlers: IApprovalHandlers,
  signal: AbortSignal,
): Promise<Turn> {
  const { request } = claim;
  const { thread, bound } = await threadFor(connector, runtime, claim);
  const prompt = await promptFor(connector, bound, request, signal);
  // Deleting a message on the hub can end the request, and may have happened while the prompt was being built.
  if (!(await claim.isActive(signal)))
    throw new HubError('agent_claim_lost', 'The request was withdrawn before it started.');
  rememberRequest(bound, request.id);
  connector.save();
  const turn = thread.send(prompt, { id: actionIdOf(request.id), rules: connector.rules, ...handlers });
  await turn.accepted;
  connector.report({
    type: 'started',
    message: `${runtime.provider} is answering in thread ${thread.name}.`,
    threadId: thread.id,
    requestId: request.id,
  });
  return turn;
}

/** Passes a turn's events to `publisher`, which reports progress to the hub, until the turn ends. */
async function follow({ hq }: IConnector, turn: Turn, publisher: ProgressPublisher): Promise<ITurnOutcome> {
  for (;;) {
    for await (const event of turn) publisher.observe(event);
    const outcome = await turn.latest;
    // A restart of the controller pauses queued input before it is sent, so resuming cannot run it twice.
    if (outcome.status === 'paused') await (await hq.threads.get(turn.threadId)).resumeQueue();
    else if (outcome.status !== 'needs-approval') return outcome;
  }
}

async function run(
  connector: IConnector,
  runtime: IHubRuntime,
  claim: Claim,
  job: IJob,
  signal: AbortSignal,
): Promise<IHubResponse> {
  const { request } = claim;
  const publisher = new ProgressPublisher(claim, connector.redactor);
  const handlers = localApprovalHandlers(connector, request.id, publisher);
  const earlier = await findTurn(connector, request.id, handlers);
  // The input was sent, but the controller has no record of it, so its state root has been replaced. The input may have
  // run, and must not be sent again.
  if (!earlier && job.isSent) return failureOf('uncertain');
  const turn = earlier ?? (await send(connector, runtime, claim, handlers, signal));
  job.isSent = true;
  connector.save();
  const done = new AbortController();
  const withdrawn = deferred<never>();
  onAbort(signal, () => withdrawn.reject(signal.reason));
  const outcome = await Promise.race([
    follow(connector, turn, publisher),
    publisher.run(done.signal),
    withdrawn.promise,
  ]).finally(() => done.abort());
  const bound = connector.state.threads[keyOf(claim.address)];
  if (bound && outcome.status === 'completed') bound.through = Math.max(bound.through, request.sequence);
  // The agent may not have received the input, so the next request gets a new thread.
  else delete connector.state.threads[keyOf(claim.address)];
  if (outcome.failure) connector.report({ type: 'warning', message: outcome.failure.message, requestId: request.id });
  return responseOf(connector, outcome);
}

/** Interrupts the local turn of a request that no longer needs an answer, and forgets the job. */
export async function dropJob(connector: IConnector, requestId: string): Promise<void> {
  if (!connector.state.jobs[requestId]) return;
  await (await findTurn(connector, requestId))?.interrupt();
  delete connector.state.jobs[requestId];
  connector.save();
}

/**
 * Answers a request, resuming from wherever an earlier run of the connector stopped. `signal` aborts when the hub no
 * longer lists the request.
 */
export async function answer(
  connector: IConnector,
  runtime: IHubRuntime,
  address: IWorkAddress,
  signal: AbortSignal,
): Promise<void> {
  const { state, report, stopping } = connector;
  const { event_id: requestId, runtime_id } = address;
  const claim = await Claim.take(connector, address, signal);
  if (!claim) return dropJob(connector, requestId);
  const job = state.jobs[requestId] ?? { runtime_id };
  state.jobs[requestId] = job;
  job.response ??= await run(connector, runtime, claim, job, signal).catch(
    async (error: unknown): Promise<IHubResponse> => {
      if (signal.aborted || !(error instanceof HqError)) throw error;
      report({ type: 'warning', message: error.message, requestId });
      // Report a failure only if the controller never got the input. Otherwise, the next try attaches to its turn.
      if (await findTurn(connector, requestId)) throw error;
      return failureOf(error.code);
    },
  );
  connector.save();
  // `signal` would abort this call, since the hub stops listing the request as soon as it has the response.
  await claim.complete(job.response, stopping);
  const { error } = job.response;
  delete state.jobs[requestId];
  connector.save();
  report(
    error
      ? { type: 'failed', message: `The request ended as ${error.code}.`, requestId }
      : { type: 'answered', message: 'The answer is in the session.', requestId },
  );
}
