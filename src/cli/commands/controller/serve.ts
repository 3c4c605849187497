import { resolve } from 'node:path';
import { recordVariables, registerProject } from '../../../controller/client/projects/index.ts';
import type { IStatus } from '../../../controller/contracts/commands.ts';
import { requirePerson } from '../../../controller/entries/host.ts';
import { createAgentHq, type IAgentHq, isPreviousRuntimeStopped } from '../../../controller/entries/serve.ts';
import { deferred, onAbort } from '../../../shared/base/async.ts';
import { type IInvocation, printResult, printWarning, untilStopped } from '../../framework/index.ts';
import { readRules } from '../common/index.ts';
import { readAcpAgents } from './acp-agents.ts';
import type { IServeValues } from './flags.ts';
import { HttpHost } from './http-host.ts';

function absolutePaths(paths: readonly string[]): string[] {
  return paths.map((path) => resolve(path));
}

function toMilliseconds(seconds: number | undefined): number | undefined {
  return seconds === undefined ? undefined : seconds * 1000;
}

/** A controller works without the registry, as under a service whose home folder is read-only. */
function register({ stateRoot, allowedRoots }: IStatus): void {
  try {
    recordVariables(stateRoot, process.env);
    registerProject(process.env, stateRoot, allowedRoots);
  } catch (error) {
    printWarning(`This project could not be registered, so "inbox" will not show it. ${(error as Error).message}`);
  }
}

export async function serve(invocation: IInvocation<IServeValues>): Promise<undefined> {
  const { values } = invocation;
  const { stateRoot, workspaceRoot } = invocation.location();
  const allowedRoots = values.workspaceRoot.length > 0 ? absolutePaths(values.workspaceRoot) : [workspaceRoot()];
  await requirePerson('start a controller', stateRoot, false);
  const http = new HttpHost();
  const started = deferred<IAgentHq>();
  const hq = await createAgentHq({
    openHttp: async (port) => http.open(await started.promise, port),
    stateRoot,
    allowedRoots,
    acpAgents: readAcpAgents(values.acpAgent, allowedRoots, process.env),
    coordinationRoot: values.coordinationRoot && resolve(values.coordinationRoot),
    isPreviousRuntimeStopped,
    claudePath: values.claudePath,
    codexPath: values.codexPath,
    codexTransport: values.codexTransport,
    codexExtraSkillRoots: absolutePaths(values.codexExtraSkillRoot),
    claudeAdditionalDirectories: absolutePaths(values.claudeAdditionalDirectory),
    claudeParkAfterMs: toMilliseconds(values.claudeParkAfter),
    providerTimeoutMs: toMilliseconds(values.providerTimeout),
    rules: readRules(values),
    agentTools: !values.noAgentTools,
    journalEventLimit: values.journalEvents,
    warm: values.warm,
    idleExitMs: toMilliseconds(values.idleExit),
  });
  onAbort(untilStopped(), () => void hq.close());
  started.resolve(hq);
  try {
    const port = values.http;
    const gateway = port === undefined ? undefined : (await hq.request({ kind: 'http-open', port })).result;
    const { result } = await hq.request({ kind: 'status' });
    register(result);
    const lines = [`Ready. State: ${result.stateRoot}`, `Agents may work in: ${result.allowedRoots.join(', ')}`];
    if (gateway)
      lines.push(`HTTP: ${gateway.url}, with the token in ${gateway.tokenPath}`, `Dashboard, once: ${gateway.link}`);
    printResult(invocation, 'ready', { ...result, http: gateway }, () => lines.join('\n'));
    await hq.closed;
  } finally {
    await hq.close().finally(() => http.close());
  }
}
