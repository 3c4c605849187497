// The commands that change a thread that exists.

import type { ISettingsChange } from '../../../controller/contracts/threads/settings.ts';
import { conflict } from '../../../shared/base/errors.ts';
import { type IInvocation, UsageError } from '../../framework/index.ts';
import {
  changeThread,
  findThread,
  findTurn,
  readAllSettings,
  readRules,
  readSetup,
  withTurnSession,
} from '../common/index.ts';
import type { IRuleValues, ISettingValues, ISetupValues } from '../flags.ts';

const UNSETTABLE = {
  effort: 'effort',
  'output-schema': 'outputSchema',
  'permission-mode': 'permissionMode',
  sandbox: 'sandbox',
} as const satisfies Record<string, keyof ISettingsChange>;

type IResumeValues = ISettingValues & { unset: (keyof typeof UNSETTABLE)[] };

function readSettingsChange(values: IResumeValues): ISettingsChange {
  return { ...Object.fromEntries(values.unset.map((name) => [UNSETTABLE[name], null])), ...readAllSettings(values) };
}

export const rename = changeThread((thread, { name }: { name: string }) => thread.rename(name));

export const setRules = changeThread(
  (thread, values: IRuleValues) => thread.setRules(readRules(values) ?? {}),
  'The rules were replaced.',
);

export const revert = changeThread(async (thread, { turn }: { turn: string }, hq): Promise<void> => {
  const { actionId, turnId } = await findTurn(hq, thread.id, turn);
  const beforeTurnId = actionId ? (await hq.request({ kind: 'action-receipt', actionId })).result.turnId : turnId;
  if (!beforeTurnId) throw conflict(`Action ${actionId} started no turn, so there is nothing to revert.`);
  await thread.revert(beforeTurnId);
}, 'The conversation was reverted. Files were not.');

export const archive = changeThread((thread) => thread.archive());

export const unarchive = changeThread((thread) => thread.unarchive());

export const close = changeThread((thread) => thread.close());

export const resume = changeThread((thread, values: IResumeValues & { noPlan: boolean }) =>
  thread.resume(readSettingsChange(values), values.noPlan ? { plan: null } : {}),
);

export const recover = changeThread((thread, values: IResumeValues) =>
  thread.recover('Recovered from the command line', readSettingsChange(values)),
);

export function compact(invocation: IInvocation<{ thread: string; stream: boolean }>): Promise<number> {
  return withTurnSession(invocation, undefined, async (hq, session): Promise<number> => {
    const thread = await findThread(hq, invocation.values.thread);
    return session.follow(hq, session.own(thread.compact(session.waitOptions())));
  });
}

type IRemovals = Record<'removeEnv' | 'removeMcpServer' | 'removeMetadata', string[]>;

/** Adds a null entry for each removal. It throws for a name that is not `present`, since a mistyped one would pass for removed. */
function withRemoved<Value>(
  entries: Record<string, Value> | undefined,
  removed: string[],
  present: string[],
): Record<string, Value | null> | undefined {
  const absent = removed.find((name) => !present.includes(name));
  if (absent !== undefined)
    throw conflict(
      `Nothing was changed, since there is no ${absent} to remove. There is: ${present.join(', ') || 'none'}.`,
    );
  return removed.length > 0 ? { ...Object.fromEntries(removed.map((name) => [name, null])), ...entries } : entries;
}

export const update = changeThread(async (thread, values: ISetupValues & IRemovals): Promise<void> => {
  const given = readSetup(values);
  const record = await thread.read();
  const env = withRemoved(given?.env, values.removeEnv, record.envNames);
  const mcpServers = withRemoved(given?.mcpServers, values.removeMcpServer, record.mcpServerNames);
  const metadata = withRemoved(given?.metadata, values.removeMetadata, Object.keys(record.metadata));
  if (!env && !mcpServers && !metadata) throw new UsageError('Say what to change, with a flag');
  return thread.update({ env, mcpServers, metadata });
}, 'The setup was changed.');
