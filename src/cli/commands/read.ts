import { createLink } from '../../client/link.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import type { Invocation } from '../command.ts';
import type { IManifestEntry } from '../manifest.ts';
import { printResult, printStream, printWarning, wantsJson } from '../output.ts';

function toRequest({ kind, flags }: IManifestEntry, invocation: Invocation): IHqRequest {
  const fields = Object.entries(flags)
    .filter(([flag]) => invocation.has(flag))
    .map(([flag, { field, type }]) => [
      field,
      type === 'number' ? invocation.number(flag) : type === 'boolean' || invocation.text(flag),
    ]);
  return { kind, ...Object.fromEntries(fields) };
}

export async function runRead(entry: IManifestEntry, invocation: Invocation): Promise<undefined> {
  const request = toRequest(entry, invocation);
  if (request.kind === 'status') {
    const { result } = await createLink(invocation.location(), { autoStart: false, onWarning: printWarning })(request);
    return printResult(invocation, request.kind, result);
  }
  const [{ withClient }, { isUuid }] = await Promise.all([
    import('../client.ts'),
    import('../../client/sdk/client.ts'),
  ]);
  return withClient(invocation, async (hq): Promise<undefined> => {
    if ('threadId' in request && request.threadId && !isUuid(request.threadId))
      request.threadId = (await hq.threads.get(request.threadId)).id;
    if (request.kind !== 'subscribe') return printResult(invocation, request.kind, (await hq.request(request)).result);
    return printStream(
      hq.subscribe(request),
      wantsJson(invocation) ? undefined : (await import('../terminal/layout.ts')).printEvent,
    );
  });
}
