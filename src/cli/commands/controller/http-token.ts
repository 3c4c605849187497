import { existsSync } from 'node:fs';
import { dashboardPaths } from '../../../controller/entries/dashboard-control.ts';
import { requirePerson, statePaths } from '../../../controller/entries/host.ts';
import { readToken, replaceToken } from '../../../controller/entries/http-token.ts';
import { ensurePrivateDirectory } from '../../../shared/node/files.ts';
import { type IInvocation, printEnvelope, printText } from '../../framework/index.ts';

export async function httpToken(invocation: IInvocation<{ replace: boolean }>): Promise<undefined> {
  const { stateRoot, env } = invocation.location();
  await requirePerson('read or replace the HTTP token', stateRoot, false);
  ensurePrivateDirectory(stateRoot);
  const token = (invocation.values.replace ? replaceToken : readToken)(statePaths(stateRoot).httpToken);
  const ofPages = dashboardPaths(env).token;
  if (invocation.values.replace && existsSync(ofPages)) replaceToken(ofPages);
  return invocation.isJson ? printEnvelope('http-token', { token }) : printText(`${token}\n`);
}
