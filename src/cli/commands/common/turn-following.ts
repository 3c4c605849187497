import { type HqClient, unsettledOutcome } from '../../../controller/client/index.ts';
import { isInDoubt } from '../../../controller/contracts/doubt.ts';
import { type IInvocation, mayHaveRun, printEnvelope, withDoubt } from '../../framework/index.ts';
import { TurnSession } from '../../terminal/index.ts';
import { withClient } from './client.ts';

/**
 * Runs a command that follows a turn. If the controller is lost after the input may have been sent, `--json` prints the
 * outcome `uncertain`. `inputId` names an input that an earlier command may have sent.
 */
export async function withTurnSession(
  invocation: IInvocation<{ stream: boolean }>,
  inputId: string | undefined,
  work: (hq: HqClient, session: TurnSession) => Promise<number>,
): Promise<number> {
  const session = new TurnSession(invocation);
  if (inputId) mayHaveRun(inputId);
  try {
    return await withClient(invocation, (hq) => work(hq, session));
  } catch (thrown) {
    const error = withDoubt(thrown);
    const id = session.actionId ?? inputId;
    if (id && isInDoubt(error) && error.actionId === id && invocation.isJson) {
      const result = { ...unsettledOutcome('uncertain', id, session.threadId ?? ''), failure: error.toJSON() };
      printEnvelope(invocation.name, result);
    }
    throw error;
  } finally {
    session.view.stop();
  }
}
