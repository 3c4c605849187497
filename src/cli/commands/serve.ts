import { resolve } from 'node:path';
import { createAgentHq } from '../../runtime/create.ts';
import type { IAgentHqOptions } from '../../runtime/options.ts';
import { isPreviousRuntimeStopped } from '../../runtime/ownership.ts';
import { readAcpAgents } from '../acp-agents.ts';
import type { Invocation } from '../command.ts';
import { printResult } from '../output.ts';
import { readRules } from '../settings-flags.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export async function serve(invocation: Invocation): Promise<undefined> {
  const { stateRoot, workspaceRoot } = invocation.location();
  const paths = (flag: string): string[] => invocation.texts(flag).map((path) => resolve(path));
  const allowedRoots = invocation.has('workspace-root') ? paths('workspace-root') : [workspaceRoot()];
  const hq = await createAgentHq({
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
    idleExitMs: invocation.milliseconds('idle-exit'),
  });
  for (const signal of STOP_SIGNALS) process.on(signal, () => void hq.close());
  const { result } = await hq.request({ kind: 'status' });
  await printResult(
    invocation,
    'ready',
    result,
    () => `Ready. State: ${result.stateRoot}\nAgents may work in: ${result.allowedRoots.join(', ')}`,
  );
  await hq.closed;
}
