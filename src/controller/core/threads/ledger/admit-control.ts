import { conflict, HqError } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IActionCommandOf, ISessionControl } from '../../../contracts/threads/actions.ts';
import type { IAdmission, IAdmitters } from './admission.ts';
import { openThreadsOf, requireNoHold, requireSettledAccount } from './holds.ts';
import { findReceipt } from './receipts.ts';
import { type IThreadRecord, requireState, requireThread, saveThread } from './threads.ts';
import { stageOf } from './transitions.ts';

function hold(thread: IThreadRecord, actionId: string, states: IThreadRecord['state'][] = ['idle']): IThreadRecord {
  requireState(thread, states);
  requireNoHold(thread);
  thread.heldBy = actionId;
  return thread;
}

function admitSessionControl(
  db: IDatabase,
  command: ISessionControl | IActionCommandOf<'mcp-login'>,
  actionId: string,
): IAdmission {
  const thread = hold(requireThread(db, command.threadId), actionId);
  // A provider reloads its MCP settings for all its sessions at once.
  const others =
    command.kind === 'mcp-reload'
      ? openThreadsOf(db, thread.provider).filter(({ id, state }) => id !== thread.id && state !== 'closing')
      : [];
  for (const other of others) saveThread(db, hold(other, actionId), command.kind);
  return { thread, delivery: 'submitted', effects: [{ kind: 'session-call', threadId: thread.id, actionId, command }] };
}

function admitArchiving(
  db: IDatabase,
  { kind, threadId }: IActionCommandOf<'thread-archive' | 'thread-unarchive'>,
  actionId: string,
): IAdmission {
  const thread = requireThread(db, threadId);
  const { provider, nativeId } = thread;
  const isArchived = kind === 'thread-archive';
  // Unarchiving an idle thread needs no provider call. For a closed thread the provider is always called, since an
  // earlier call with an uncertain outcome may have left our record of the archived state wrong.
  if (!isArchived && thread.state === 'idle' && !thread.heldBy) return { thread, delivery: 'acknowledged' };
  hold(thread, actionId, ['idle', 'closed']);
  if (!nativeId) throw conflict(`Thread ${thread.name} has no session to archive.`);
  return {
    thread,
    delivery: 'submitted',
    effects: [
      {
        kind: 'provider-call',
        threadId,
        actionId,
        provider,
        account: thread.account,
        request: { kind: 'set-archived', nativeId, isArchived },
      },
    ],
  };
}

function admitRules(db: IDatabase, { threadId, rules }: IActionCommandOf<'thread-rules-set'>): IAdmission {
  return { thread: { ...requireThread(db, threadId), rules }, delivery: 'acknowledged' };
}

function admitAccountChange(
  db: IDatabase,
  { kind, provider, account }: IActionCommandOf<'account-login' | 'account-logout'>,
  actionId: string,
): IAdmission {
  const open = openThreadsOf(db, provider).filter((each) => each.state !== 'closing' && each.account === account);
  if (open.length > 0)
    throw conflict(
      `Close the ${provider} threads before its account is changed: ${open.map(({ name }) => name).join(', ')}.`,
    );
  requireSettledAccount(db, provider);
  return {
    thread: null,
    delivery: 'submitted',
    effects: [{ kind: 'provider-call', threadId: null, actionId, provider, account, request: { kind } }],
  };
}

function admitLoginCancel(
  db: IDatabase,
  { kind, provider, loginActionId }: IActionCommandOf<'account-login-cancel'>,
  actionId: string,
): IAdmission {
  const login = findReceipt(db, loginActionId);
  if (login?.commandKind !== 'account-login' || login.provider !== provider) {
    throw new HqError('JG_AGENT_HQ_NOT_FOUND', `Action ${loginActionId} is not a sign-in to ${provider}.`);
  }
  if (stageOf(login) !== 'running') throw conflict(`Sign-in ${loginActionId} is not pending.`);
  const effects = [
    { kind: 'provider-call', threadId: null, actionId, provider, request: { kind, loginActionId } } as const,
  ];
  return { thread: null, delivery: 'submitted', relatedActionId: loginActionId, effects };
}

export const CONTROL_ADMITTERS = {
  'thread-rules-set': admitRules,
  'thread-archive': admitArchiving,
  'thread-unarchive': admitArchiving,
  'thread-revert': admitSessionControl,
  'skills-reload': admitSessionControl,
  'plugins-reload': admitSessionControl,
  'mcp-reload': admitSessionControl,
  'mcp-reconnect': admitSessionControl,
  'mcp-set-enabled': admitSessionControl,
  'mcp-login': admitSessionControl,
  'account-login': admitAccountChange,
  'account-logout': admitAccountChange,
  'account-login-cancel': admitLoginCancel,
} satisfies Partial<IAdmitters>;
