// Scripts call `status` in loops, so it uses the bare link, and loads neither the SDK nor, for JSON, the table layout.

import { createLink } from '../../../controller/client/link.ts';
import { type IInvocation, printEnvelope, printText, printWarning, wantsJson } from '../../framework/index.ts';
import { explainOutsideProject } from './outside-project.ts';

export async function status(invocation: IInvocation): Promise<undefined> {
  const request = createLink(invocation.location(), { autoStart: false, onWarning: printWarning });
  const { kind, result } = await request({ kind: 'status' }).catch((error: unknown) =>
    explainOutsideProject(invocation.location(), error),
  );
  if (wantsJson(invocation)) return printEnvelope(kind, result);
  return printText(`${(await import('../../terminal/layout.ts')).layOut(kind, result)}\n`);
}
