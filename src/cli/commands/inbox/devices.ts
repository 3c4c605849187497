// `device list` and `device revoke`. They work on the dashboard's files, whether or not it runs.

import { Devices, dashboardPaths } from '../../../controller/entries/dashboard-control.ts';
import { requirePerson } from '../../../controller/entries/host.ts';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import { ago } from '../../../shared/base/time.ts';
import {
  type IInvocation,
  printEnvelope,
  printResult,
  printText,
  UsageError,
  wantsJson,
} from '../../framework/index.ts';
import { shortId, table } from '../../terminal/index.ts';
import { MIN_PREFIX } from '../common/index.ts';

export async function list(invocation: IInvocation): Promise<undefined> {
  const data = new Devices(dashboardPaths(invocation.location().env)).list();
  if (wantsJson(invocation)) return printEnvelope('devices', { data });
  const rows = data.map(({ id, name, pairedAt, lastSeenAt, push }) => ({
    id: shortId(id),
    name,
    paired: ago(pairedAt),
    connected: ago(lastSeenAt),
    notices: push ? (push.problem ?? 'on') : 'off',
  }));
  return printText(
    `${rows.length > 0 ? table(rows, 0) : 'No device is paired. "jg-agent-hq ui --origin URL --qr" pairs one.'}\n`,
  );
}

export async function revoke(
  invocation: IInvocation<{ device: string | undefined; all: boolean }>,
): Promise<undefined> {
  const { device: given, all } = invocation.values;
  if (all === (given !== undefined)) throw new UsageError('Give a device, or --all');
  const paths = dashboardPaths(invocation.location().env);
  await requirePerson('revoke a device', paths.folder, false);
  const devices = new Devices(paths);
  const wanted = given?.trim().toLowerCase() ?? '';
  const data = devices
    .list()
    .filter(
      ({ id, name }) => all || name.toLowerCase() === wanted || (wanted.length >= MIN_PREFIX && id.startsWith(wanted)),
    );
  if (!all && data.length === 0)
    throw new HqError('JG_AGENT_HQ_NOT_FOUND', `There is no device "${given}". "jg-agent-hq device list" lists them.`);
  if (!all && data.length > 1)
    throw invalidRequest(
      `That fits more than one device. Give an ID: ${data.map(({ id }) => shortId(id)).join(', ')}.`,
    );
  if (all) devices.dropUnusedCodes();
  for (const { id } of data) devices.revoke(id);
  return printResult(
    invocation,
    'device-revoke',
    { data },
    () => `Revoked: ${data.map(({ name }) => name).join(', ') || 'none'}.`,
  );
}
