// A review that is handed to its author, with a person's consent at each step: node review-handoff.ts TASK_ID TEXT
// The task must exist, have members in the roles `reviewer` and `author`, and have automaticDispatch off.
import { createInterface } from 'node:readline';
import { connect, type IRequestOptions, type IRequestOutcome, type Task } from 'jg-agent-hq';

const WAIT_MS = 30_000;

/** To have a skill do the work, add its `skill`, `grantId` and `grantRevision`. */
export interface IRequestSpecification extends IRequestOptions {
  to: string;
  text: string;
}

export interface IHandoff {
  review: IRequestSpecification;
  feedback: IRequestSpecification;
  /** Shown each request exactly as it would be published. */
  confirmRequest(specification: IRequestSpecification): Promise<boolean>;
}

/**
 * Gives an outcome for each request that was made. It stops at the first that is declined or does not complete in time,
 * and never asks again: that request is still there, under `request.id`.
 */
export async function reviewHandoff(
  task: Task,
  { review, feedback, confirmRequest }: IHandoff,
): Promise<IRequestOutcome[]> {
  if ((await task.read('task-read', {})).policy.automaticDispatch)
    throw new Error('With automaticDispatch on, agents could start work that nobody confirmed.');
  const ask = async (given: IRequestSpecification): Promise<IRequestOutcome[]> => {
    const specification: IRequestSpecification = { id: crypto.randomUUID(), effects: ['read'], ...given };
    if (!(await confirmRequest(specification))) return [];
    const { to, text, ...options } = specification;
    const request = await task.request(to, text, options);
    await request.dispatch();
    return [await request.wait({ timeoutMs: WAIT_MS })];
  };

  const outcomes = await ask(review);
  const report = outcomes[0]?.status === 'completed' ? outcomes[0].report : null;
  if (!report) return outcomes;
  // The author gets the report's ID and hash, and so reads the very bytes that the reviewer wrote.
  const targetReferences = [{ kind: 'report', reportId: report.id, sha256: report.sha256 } as const];
  return [...outcomes, ...(await ask({ ...feedback, targetReferences }))];
}

if (import.meta.main) {
  const [taskId = '', text = ''] = process.argv.slice(2);
  const keyboard = createInterface({ input: process.stdin });
  const typedLines = keyboard[Symbol.asyncIterator]();
  const hq = await connect();
  const outcomes = await reviewHandoff(await hq.tasks.get(taskId), {
    review: { to: 'reviewer', text },
    feedback: {
      to: 'author',
      text: 'Read the referenced review with hq_report_read. Say which findings you accept, and why.',
    },
    confirmRequest: async (specification: IRequestSpecification): Promise<boolean> => {
      console.log(`Ask for ${JSON.stringify(specification)}? [y/N]`);
      return (await typedLines.next()).value?.trim().toLowerCase() === 'y';
    },
  });
  keyboard.close();
  if (outcomes.length === 0) console.log('Nothing was asked for.');
  // Quoting an agent's text keeps control characters away from the terminal.
  for (const { status, request, report, notice } of outcomes)
    console.log(`${request.id} ${status}: ${JSON.stringify(report?.text ?? notice)}`);
}
