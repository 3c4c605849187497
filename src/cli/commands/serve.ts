import { resolve } from 'node:path';
import type { IAgentHq } from '../../controller/runtime/agent-hq.ts';
import { createAgentHq } from '../../controller/runtime/create.ts';
import type { IAgentHqOptions } from '../../controller/runtime/options.ts';
import { isPreviousRuntimeStopped } from '../../controller/runtime/ownership.ts';
import { requirePerson } from '../../controller/system/agent-mark.ts';
import { deferred, onAbort } from '../../shared/base/async.ts';
import { readAcpAgents } from '../acp-agents.ts';
import type { Invocation } from '../command.ts';
import { HttpHost } from '../http-host.ts';
import { printResult } from '../output.ts';
import { readRules } from '../settings-flags.ts';
import { untilStopped } from '../stop-signals.ts';

export async function serve(invocation: Invocation): Promise<undefined> {
  const { stateRoot, workspaceRoot } = invocation.location();
  const paths = (flag: string): string[] => invocation.texts(flag).map((path) => resolve(path));
  const allowedRoots = invocation.has('workspace-root') ? paths('workspace-root') : [workspaceRoot()];
  await requirePerson('start a controller', stateRoot, false);
  const http = new HttpHost();
  const started = deferred<IAgentHq>();
  const hq = await createAgentHq({
    openHttp: async (port) => http.open(await started.promise, port),
    stateRoot,
    allowedRoots,
    acpAgents: readAcpAgents(invocation.texts('acp-agent'), allowedRoots, process.env),
    coordinationRoot: paths('coordination-root')[0],
    isPreviousRuntimeStopped,
    claudePath: invocation.text('claude-path'),
    codexPath: invocation.text('codex-path'),
    codexTransport: invocation.text('codex-transport')?.toLowerCase() as IAgentHqOptions['codexTransport'],
    codexExtraSkillRoots: paths('codex-extra-skill-root'),
    claudeAdditionalDirectories: paths('claude-additional-directory'),
    claudeParkAfterMs: invocation.milliseconds('claude-park-after'),
    providerTimeoutMs: invocation.milliseconds('provider-timeout'),
    rules: readRules(invocation),
    agentTools: !invocation.has('no-agent-tools'),
    journalEventLimit: invocation.number('journal-events'),
    warm: invocation.texts('warm'),
    idleExitMs: invocation.milliseconds('idle-exit'),
  });
  onAbort(untilStopped(), () => void hq.close());
  started.resolve(hq);
  try {
    const port = invocation.number('http');
    const gateway = port === undefined ? undefined : (await hq.request({ kind: 'http-open', port })).result;
    const { result } = await hq.request({ kind: 'status' });
    const lines = [`Ready. State: ${result.stateRoot}`, `Agents may work in: ${result.allowedRoots.join(', ')}`];
    if (gateway)
      lines.push(`HTTP: ${gateway.url}, with the token in ${gateway.tokenPath}`, `Dashboard, once: ${gateway.link}`);
    await printResult(invocation, 'ready', { ...result, http: gateway }, () => lines.join('\n'));
    await hq.closed;
  } finally {
    await hq.close().finally(() => http.close());
  }
}
