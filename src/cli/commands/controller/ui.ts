import { spawn } from 'node:child_process';
import { parse } from 'shell-quote';
import { requirePerson, statePaths } from '../../../controller/entries/host.ts';
import { readToken, replaceToken } from '../../../controller/entries/http-token.ts';
import { ignore } from '../../../shared/base/async.ts';
import { findExecutable } from '../../../shared/node/environment.ts';
import { ensurePrivateDirectory } from '../../../shared/node/files.ts';
import { type IInvocation, printEnvelope, printResult, printText } from '../../framework/index.ts';
import { withClient } from '../common/index.ts';

function openInBrowser(link: string): boolean {
  const usual = process.platform === 'darwin' ? 'open' : 'xdg-open';
  const [name = usual, ...args] = parse(process.env.BROWSER ?? '').filter((word) => typeof word === 'string');
  const opener = findExecutable(name, process.env);
  if (opener)
    spawn(opener, [...args, link], { stdio: 'ignore', detached: true })
      .on('error', ignore)
      .unref();
  return opener !== undefined;
}

/** Opens the dashboard. A sign-in link works once, so the browser and the terminal each get their own. */
export function ui(invocation: IInvocation<{ port: number | undefined; noOpen: boolean }>): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const request = { kind: 'http-open', port: invocation.values.port } as const;
    const isOpened = !invocation.values.noOpen && openInBrowser((await hq.request(request)).result.link);
    const { result } = await hq.request(request);
    const lead = isOpened ? 'The dashboard is opening in your browser. If it does not, open' : 'Open';
    return printResult(invocation, 'ui', result, () => `${lead} this link, which works once:\n${result.link}`);
  });
}

export async function httpToken(invocation: IInvocation<{ replace: boolean }>): Promise<undefined> {
  const { stateRoot } = invocation.location();
  await requirePerson('read or replace the HTTP token', stateRoot, false);
  ensurePrivateDirectory(stateRoot);
  const token = (invocation.values.replace ? replaceToken : readToken)(statePaths(stateRoot).httpToken);
  return invocation.isJson ? printEnvelope('http-token', { token }) : printText(`${token}\n`);
}
