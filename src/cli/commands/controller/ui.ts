import { spawn } from 'node:child_process';
import { isIP } from 'node:net';
import { parse } from 'shell-quote';
import { listProjects, registerProject } from '../../../controller/client/projects/index.ts';
import type { IPairing } from '../../../controller/contracts/inbox/page.ts';
import type { IProject } from '../../../controller/contracts/inbox/projects.ts';
import {
  Devices,
  dashboardPaths,
  ensureDashboard,
  findDashboard,
  type IDashboardWishes,
  type IServerRecord,
  saveSignInCode,
  settingsFor,
  stopDashboard,
  tryPort,
} from '../../../controller/entries/dashboard-control.ts';
import { requirePerson, statePaths } from '../../../controller/entries/host.ts';
import { readToken } from '../../../controller/entries/http-token.ts';
import { ignore } from '../../../shared/base/async.ts';
import { hasErrorCode } from '../../../shared/base/errors.ts';
import { findExecutable } from '../../../shared/node/environment.ts';
import {
  type IInvocation,
  isAboveProjects,
  printResult,
  printText,
  UsageError,
  untilStopped,
  wantsJson,
} from '../../framework/index.ts';
import { withClient } from '../common/index.ts';
import type { IUiValues } from './flags.ts';

type IUiInvocation = IInvocation<IUiValues>;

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

function readOrigin(given: string): string {
  const text = given.trim();
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:')
    throw new UsageError('--origin must start with https://, since a device needs TLS in front of the dashboard');
  if (url.href !== `${url.origin}/`) throw new UsageError(`--origin takes a host with no path, such as ${url.origin}`);
  return url.origin;
}

function readWishes({ values, location }: IUiInvocation): IDashboardWishes {
  if (values.noOrigin && values.origin !== undefined) throw new UsageError('Give --origin or --no-origin, not both');
  if (values.port.some((port) => !/^\d+$/.test(port.trim()) || Number(port) > 65_535))
    throw new UsageError('--port takes a whole number, up to 65535');
  if (values.listen !== undefined && !isIP(values.listen)) throw new UsageError('--listen takes an IP address');
  const origin = values.noOrigin ? null : values.origin === undefined ? undefined : readOrigin(values.origin);
  const wishes = { port: Number(values.port[0]) || undefined, origin, listen: values.listen };
  if ((values.qr || values.listen) && !settingsFor(location().env, wishes).origin)
    throw new UsageError(`--${values.qr ? 'qr' : 'listen'} needs --origin, the https address of your proxy or tunnel`);
  return wishes;
}

/** Prints the links, and opens one. A sign-in link works once, so the browser and the terminal each get their own. */
async function announce(
  invocation: IUiInvocation,
  newLink: () => Promise<string>,
  facts: { url: string; origin?: string | null; tokenPath?: string | undefined },
  pairing?: IPairing,
): Promise<undefined> {
  const isOpened = !invocation.values.noOpen && !pairing && openInBrowser(await newLink());
  const link = await newLink();
  const lead = isOpened
    ? 'The dashboard is opening in your browser. If it does not, open'
    : pairing
      ? 'On this computer, open'
      : 'Open';
  const lines = [
    ...(pairing
      ? [
          `Scan that on your phone, or open ${facts.origin} there and type ${pairing.code}. It works once, for ten minutes.`,
        ]
      : []),
    ...(facts.origin ? [`Your proxy or tunnel has to send ${facts.origin} to ${facts.url}.`] : []),
    `${lead} this link, which works once:\n${link}`,
  ];
  if (pairing && !wantsJson(invocation))
    printText(`${(await import('uqr')).renderANSI(pairing.link, { border: 2 })}\n`);
  return printResult(invocation, 'ui', { ...facts, link, pairing }, () => lines.join('\n'));
}

function announceServer(
  invocation: IUiInvocation,
  { ports, origin }: IServerRecord,
  { port }: IDashboardWishes,
  project?: IProject,
): Promise<undefined> {
  const paths = dashboardPaths(invocation.location().env);
  const url = `http://127.0.0.1:${port ?? ports[0]}`;
  const newLink = async (): Promise<string> =>
    `${url}/login?code=${saveSignInCode(paths.signInCodes)}${project ? `&route=p/${project.id}` : ''}`;
  const tokenPath = project && statePaths(project.stateRoot).httpToken;
  if (tokenPath) readToken(tokenPath);
  return announce(
    invocation,
    newLink,
    { url, origin, tokenPath },
    invocation.values.qr && origin ? new Devices(paths).newPairing(origin) : undefined,
  );
}

/** Has the project's controller serve the page by itself. It resolves to false if that controller has no gateway. */
function openOwnGateway(invocation: IUiInvocation, port: number | undefined): Promise<boolean> {
  return withClient(invocation, async (hq): Promise<boolean> => {
    const open = async (): Promise<{ url: string; link: string; tokenPath: string }> =>
      (await hq.request({ kind: 'http-open', port })).result;
    await announce(invocation, async () => (await open()).link, await open());
    return true;
  }).catch((error: unknown) =>
    hasErrorCode(error, 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE') ? false : Promise.reject(error),
  );
}

async function serveInForeground(invocation: IUiInvocation, wishes: IDashboardWishes): Promise<undefined> {
  const { port, idleExit } = invocation.values;
  const { env } = invocation.location();
  const settings = settingsFor(env, wishes);
  await (await import('../../../controller/entries/dashboard-server.ts')).serveDashboard({
    env,
    settings: port.length > 0 ? { ...settings, ports: port.map(Number) } : settings,
    mayMove: port.length === 0 && (settings.origin === null || settings.ports.length === 0),
    idleExitMs: idleExit === undefined ? undefined : idleExit * 1000,
    signal: untilStopped(),
    onReady: (record) => void announceServer(invocation, record, {}),
  });
}

export async function ui(invocation: IUiInvocation): Promise<undefined> {
  const location = invocation.location();
  const { env } = location;
  await requirePerson('open the dashboard', location.stateRoot, false);
  if (invocation.values.stop) {
    const wasRunning = await stopDashboard(env);
    return printResult(invocation, 'ui', { state: 'stopped', wasRunning }, () =>
      wasRunning ? 'The dashboard has stopped.' : 'The dashboard was not running.',
    );
  }
  const wishes = readWishes(invocation);
  if (invocation.values.foreground) return serveInForeground(invocation, wishes);
  const status = isAboveProjects(location)
    ? undefined
    : await withClient(invocation, async (hq) => (await hq.request({ kind: 'status' })).result);
  const project = listProjects(env).find(({ stateRoot }) => stateRoot === status?.stateRoot);
  const isForPhone = Boolean(wishes.origin) || invocation.values.qr;
  // A controller that has not registered itself runs inside another program, which may serve the page.
  if (status && !project && !isForPhone && (await openOwnGateway(invocation, wishes.port))) return;
  if (wishes.port && !findDashboard(env)?.ports.includes(wishes.port)) {
    const taken = await tryPort(wishes.port);
    // The port may be that of the project's own `serve --http`.
    if (taken && status && !isForPhone && (await openOwnGateway(invocation, wishes.port).catch(() => false))) return;
    if (taken) throw taken;
  }
  if (status && !project) registerProject(env, status.stateRoot, status.allowedRoots);
  return announceServer(
    invocation,
    await ensureDashboard(env, wishes),
    wishes,
    listProjects(env).find(({ stateRoot }) => stateRoot === status?.stateRoot),
  );
}
