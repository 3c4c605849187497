// The routes that list, rename and revoke an account's devices.

import { forbidden, type IHubDevice, notFound } from '../../contracts/index.ts';
import {
  changeAccess,
  devicesOf,
  findDevice,
  type IActor,
  type IAnswer,
  type ICall,
  type IDb,
  type IDeviceRow,
  type IWrite,
  newSecret,
  removeDevice,
  updateDevice,
} from '../../core/index.ts';

function presentDevice({ id, kind, name, created_at }: IDeviceRow): IHubDevice {
  return { id, kind, name, created_at };
}

/** Finds one of the actor's devices. A device token gets only its own, so a leaked one cannot revoke the others. */
async function requireDevice(db: IDb, actor: IActor, id: string): Promise<IHubDevice> {
  const device = await findDevice(db, id);
  if (device?.user_id !== actor.user_id) throw notFound('device');
  if (actor.kind === 'native' && id !== actor.device_id)
    throw forbidden('A device token can manage only its own device.');
  return presentDevice(device);
}

export async function listDevices({ hub, actor }: ICall<'listDevices'>): IAnswer<'listDevices'> {
  return { devices: (await devicesOf(hub.store.db, actor.user_id)).map(presentDevice) };
}

export function renameDevice({
  hub,
  actor,
  input: { device_id, name },
}: ICall<'renameDevice'>): IAnswer<'renameDevice'> {
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'renameDevice'> => {
    const device = await requireDevice(db, actor, device_id);
    await updateDevice(db, device_id, { name });
    return { device: { ...device, name } };
  });
}

export async function revokeDevice({ hub, actor, visitor, input }: ICall<'revokeDevice'>): IAnswer<'revokeDevice'> {
  await changeAccess(hub, actor, async ({ db }: IWrite): Promise<void> => {
    await requireDevice(db, actor, input.device_id);
    await removeDevice(db, input.device_id);
  });
  if (actor.kind === 'browser' && input.device_id === actor.device_id) visitor.signOut();
}

export function rotateDevice({ hub, actor, input }: ICall<'rotateDevice'>): IAnswer<'rotateDevice'> {
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'rotateDevice'> => {
    await requireDevice(db, actor, input.device_id);
    const { secret, token_hash } = newSecret('a');
    await updateDevice(db, input.device_id, { token_hash });
    return { token: secret };
  });
}
