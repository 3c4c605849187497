import { createLink } from '../../../controller/client/link.ts';
import type { HqClient } from '../../../controller/client/sdk/client.ts';
import type { IHqRequest } from '../../../controller/contracts/commands.ts';
import type { IFlag, Invocation } from '../../framework/command.ts';
import { printResult, printStream, printWarning, wantsJson } from '../../framework/output.ts';
import type { IManifestEntry } from './manifest.ts';

const DEFAULT_PROVIDER = 'codex';

/** Reads that cover every allowed workspace unless one is named. */
const WIDE_READS = ['threads', 'sessions'];

/** Lists that cover every provider unless one is named. */
const ALL_PROVIDER_READS = [...WIDE_READS, 'unstarted-threads', 'provider-actions'];

function flagValue(invocation: Invocation, flag: string, { type, isRepeatable }: IFlag): unknown {
  if (isRepeatable) return invocation.texts(flag).flatMap((list) => list.split(',').map((each) => each.trim()));
  return type === 'number' ? invocation.number(flag) : type === 'boolean' || invocation.text(flag);
}

function givenFields({ flags }: IManifestEntry, invocation: Invocation): Record<string, unknown> {
  const fields = Object.entries(flags)
    .filter(([flag]) => invocation.has(flag))
    .map(([flag, declared]) => [declared.field, flagValue(invocation, flag, declared)]);
  return Object.fromEntries(fields);
}

/** A session supplies its own provider and workspace. A long read of it shows its progress. */
async function readSession(hq: HqClient, entry: IManifestEntry, invocation: Invocation): Promise<unknown> {
  const [{ findSession }, { HistoryProgress }] = await Promise.all([
    import('../common/client.ts'),
    import('../../terminal/history-progress.ts'),
  ]);
  using _progress = new HistoryProgress(hq);
  const { provider, workspaceRoot, nativeId } = (await findSession(hq, invocation, invocation.text('native-id')))
    .summary;
  const request = { ...givenFields(entry, invocation), provider, workspaceRoot, nativeId, kind: entry.kind };
  return (await hq.request(request as IHqRequest)).result;
}

/** A thread may be named, and then supplies the provider and the workspace. Without one, those have defaults. */
async function toRequest(hq: HqClient, entry: IManifestEntry, invocation: Invocation): Promise<IHqRequest> {
  const fields = givenFields(entry, invocation);
  const thread = typeof fields.threadId === 'string' ? await hq.threads.get(fields.threadId) : undefined;
  if (thread) fields.threadId = thread.id;
  if ('provider' in entry.flags && !ALL_PROVIDER_READS.includes(entry.kind))
    fields.provider ??= thread?.provider ?? DEFAULT_PROVIDER;
  if ('workspace-root' in entry.flags && (fields.workspaceRoot || !WIDE_READS.includes(entry.kind)))
    fields.workspaceRoot =
      thread && !fields.workspaceRoot ? thread.workspaceRoot : invocation.location().workspaceRoot();
  return { ...fields, kind: entry.kind } as IHqRequest;
}

/** On a terminal, and with no provider named, it shows them all. */
async function showUsage(hq: HqClient, invocation: Invocation): Promise<undefined> {
  const named = invocation.texts('provider');
  const providers =
    named.length > 0 ? named : (await hq.request({ kind: 'status' })).result.providers.map(({ provider }) => provider);
  const [{ describeUsage }, ...readings] = await Promise.all([
    import('../provider/usage-bars.ts'),
    ...providers.map((id) => hq.provider(id).usage()),
  ]);
  return printResult(invocation, 'usage', readings, () => readings.map(describeUsage).join('\n'));
}

export async function runRead(entry: IManifestEntry, invocation: Invocation): Promise<undefined> {
  if (entry.kind === 'status') {
    const { result } = await createLink(invocation.location(), { autoStart: false, onWarning: printWarning })({
      kind: 'status',
    });
    return printResult(invocation, entry.kind, result);
  }
  const { withClient } = await import('../common/client.ts');
  return withClient(invocation, async (hq): Promise<undefined> => {
    if (entry.kind === 'usage' && !wantsJson(invocation)) return showUsage(hq, invocation);
    if (entry.kind === 'threads' && !wantsJson(invocation) && !invocation.has('cursor'))
      return (await import('../history/sessions.ts')).showThreads(hq, invocation);
    if ('native-id' in entry.flags)
      return printResult(invocation, entry.kind, await readSession(hq, entry, invocation));
    const request = await toRequest(hq, entry, invocation);
    if (request.kind !== 'subscribe') return printResult(invocation, request.kind, (await hq.request(request)).result);
    return printStream(
      hq.subscribe(request),
      wantsJson(invocation) ? undefined : (await import('../../terminal/layout.ts')).printEvent,
    );
  });
}
