// Runs a command that mirrors a request: its flags become the request's fields, with names and ID prefixes resolved.

import { type HqClient, isUuid } from '../../../controller/client/index.ts';
import type { IHqRequest } from '../../../controller/contracts/commands.ts';
import { type IInvocation, type IRunner, printJson, printStream, wantsJson } from '../../framework/index.ts';
import { HistoryProgress, printEvent, printLaidOut } from '../../terminal/index.ts';
import { completeId, findId, findSession, findThread, findTurn, sessionScope, withClient } from '../common/index.ts';
import { DEFAULT_READ_PROVIDER } from '../flags.ts';
import type { IManifestEntry } from './manifest.ts';

/** The fields that the command resolves or fills in. The others are passed on as they were parsed. */
interface IFields extends Record<string, unknown> {
  threadId?: string;
  actionId?: string;
  approvalId?: string;
  turnId?: string;
  nativeId?: string;
  nativeItemId?: string;
  provider?: string;
  workspaceRoot?: string;
}

/** The requests that cover every allowed workspace unless one is named. */
const ALL_WORKSPACE_KINDS = ['sessions'];

/** The requests that cover every provider unless one is named. */
const ALL_PROVIDER_KINDS = ['sessions', 'unstarted-threads', 'provider-actions'];

function givenFields({ values }: IInvocation<Record<string, unknown>>): IFields {
  const isGiven = (value: unknown): boolean =>
    Array.isArray(value) ? value.length > 0 : value !== undefined && value !== false;
  return Object.fromEntries(Object.entries(values).filter(([, value]) => isGiven(value)));
}

/** Reads from a session, which supplies its own provider and workspace. A long read shows its progress. */
async function readSession(hq: HqClient, kind: string, invocation: IInvocation, fields: IFields): Promise<unknown> {
  using _progress = new HistoryProgress(hq);
  const scope = sessionScope({ ...invocation, values: { provider: fields.provider } });
  const session = await findSession(hq, fields.nativeId ?? '', scope);
  const { provider, workspaceRoot, nativeId } = session.summary;
  const request = { ...fields, provider, workspaceRoot, nativeId, kind };
  if (fields.turnId !== undefined)
    request.turnId = isUuid(fields.turnId)
      ? fields.turnId.trim().toLowerCase()
      : await completeId(fields.turnId, session.turns());
  if (fields.nativeItemId !== undefined && request.turnId !== undefined)
    request.nativeItemId = await completeId(fields.nativeItemId, session.items({ turnId: request.turnId }));
  return (await hq.request(request as IHqRequest)).result;
}

/**
 * Builds the request from a command's fields. If they name a thread, it supplies the provider and the workspace.
 * Otherwise those take their defaults.
 */
async function toRequest(
  hq: HqClient,
  { kind, flags }: IManifestEntry,
  invocation: IInvocation,
  given: IFields,
): Promise<IHqRequest> {
  const fields = { ...given };
  const thread = given.threadId === undefined ? undefined : await findThread(hq, given.threadId);
  if (thread) fields.threadId = thread.id;
  if (thread && given.turnId !== undefined)
    fields.turnId = (await findTurn(hq, thread.id, given.turnId)).turnId ?? given.turnId;
  if (given.actionId !== undefined) fields.actionId = await findId(hq, 'action', given.actionId);
  if (given.approvalId !== undefined) fields.approvalId = await findId(hq, 'approval', given.approvalId);
  if ('provider' in flags && !ALL_PROVIDER_KINDS.includes(kind))
    fields.provider ??= thread?.provider ?? DEFAULT_READ_PROVIDER;
  if (given.workspaceRoot !== undefined) fields.workspaceRoot = invocation.location().workspaceRoot();
  else if ('workspaceRoot' in flags && !ALL_WORKSPACE_KINDS.includes(kind))
    fields.workspaceRoot = thread?.workspaceRoot ?? invocation.location().workspaceRoot();
  return { ...fields, kind } as IHqRequest;
}

export function requestRunner(entry: IManifestEntry): IRunner<Record<string, unknown>> {
  return (invocation) =>
    withClient(invocation, async (hq): Promise<undefined> => {
      const fields = givenFields(invocation);
      if (fields.nativeId !== undefined)
        return printLaidOut(invocation, entry.kind, await readSession(hq, entry.kind, invocation, fields));
      const request = await toRequest(hq, entry, invocation, fields);
      if (request.kind === 'subscribe')
        return printStream(hq.subscribe(request), wantsJson(invocation) ? printJson : printEvent);
      return printLaidOut(invocation, request.kind, (await hq.request(request)).result);
    });
}
