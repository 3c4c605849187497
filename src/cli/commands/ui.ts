import { spawn } from 'node:child_process';
import { readToken, replaceToken } from '../../gateway/token.ts';
import { ignore } from '../../platform/async.ts';
import { findExecutable } from '../../platform/environment.ts';
import { ensurePrivateDirectory } from '../../platform/files.ts';
import { statePaths } from '../../platform/state-root.ts';
import { withClient } from '../client.ts';
import type { Invocation } from '../command.ts';
import { printResult, printText } from '../output.ts';

function openInBrowser(link: string): boolean {
  const opener = findExecutable(
    process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open'),
    process.env,
  );
  if (opener) spawn(opener, [link], { stdio: 'ignore', detached: true }).on('error', ignore).unref();
  return opener !== undefined;
}

/** A link works once, so the one that is printed is not the one that was opened. */
export function ui(invocation: Invocation): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const request = { kind: 'http-open', port: invocation.number('port') } as const;
    const isOpened = !invocation.has('no-open') && openInBrowser((await hq.request(request)).result.link);
    const { result } = await hq.request(request);
    const lead = isOpened ? 'The dashboard is opening in your browser. If it does not, open' : 'Open';
    return printResult(invocation, 'ui', result, () => `${lead} this link, which works once:\n${result.link}`);
  });
}

export async function httpToken(invocation: Invocation): Promise<undefined> {
  const { stateRoot } = invocation.location();
  ensurePrivateDirectory(stateRoot);
  const token = (invocation.has('replace') ? replaceToken : readToken)(statePaths(stateRoot).httpToken);
  return invocation.has('json') ? printResult(invocation, 'http-token', { token }) : printText(`${token}\n`);
}
