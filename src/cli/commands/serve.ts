import { resolve } from 'node:path';
import type { ICodexTransport } from '../../providers/codex/provider.ts';
import { createAgentHq } from '../../runtime/create.ts';
import { isPreviousRuntimeStopped } from '../../runtime/ownership.ts';
import type { Invocation } from '../command.ts';
import { printResult } from '../output.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export async function serve(invocation: Invocation): Promise<undefined> {
  const { stateRoot, workspaceRoot } = invocation.location();
  const roots = invocation.texts('workspace-root');
  const hq = await createAgentHq({
    stateRoot,
    allowedRoots: roots.length > 0 ? roots.map((root) => resolve(root)) : [workspaceRoot()],
    isPreviousRuntimeStopped,
    claudePath: invocation.text('claude-path'),
    codexPath: invocation.text('codex-path'),
    codexTransport: invocation.text('codex-transport')?.toLowerCase() as ICodexTransport | undefined,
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
