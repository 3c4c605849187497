import { stopController } from '../../client/stop.ts';
import type { Invocation } from '../command.ts';
import { printResult } from '../output.ts';

export async function stop(invocation: Invocation): Promise<undefined> {
  await stopController(invocation.location().stateRoot);
  return printResult(invocation, 'stop', { state: 'stopped' }, () => 'The controller has stopped.');
}
