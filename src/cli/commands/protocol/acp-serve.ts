import { resolve } from 'node:path';
import { serveAcp } from '../../../controller/entries/acp-server.ts';
import { type IInvocation, type IValues, printWarning } from '../../framework/index.ts';
import { readAgentSettings, readRules } from '../common/index.ts';
import type { ACP_SERVE_FLAGS } from './flags.ts';

export async function acpServe({ values, roots }: IInvocation<IValues<typeof ACP_SERVE_FLAGS>>): Promise<undefined> {
  await serveAcp({
    // A relative root starts from this process's folder, and not from that of each session.
    stateRoot: roots.stateRoot && resolve(roots.stateRoot),
    workspaceRoot: roots.workspaceRoot && resolve(roots.workspaceRoot),
    choices: {
      provider: values.provider,
      settings: readAgentSettings(values),
      rules: readRules(values),
      checkpoints: values.checkpoints || undefined,
    },
    onWarning: printWarning,
  });
}
