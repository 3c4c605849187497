import { HqError } from '../../../shared/base/errors.ts';
import type { ILogin } from '../../contracts/catalog/accounts.ts';
import { isReceiptSettled } from '../../contracts/threads/receipt-state.ts';
import type { IActionReceipt } from '../../contracts/threads/receipts.ts';
import type { Channel } from './channel.ts';

/**
 * A sign-in that waits for a person to visit a page.
 *
 * @example
 * const login = await hq.provider('codex').login();
 * console.log(`Open ${login.authorizationUrl}`);
 * console.log(await login.wait());
 */
export interface IPendingLogin {
  /** The sign-in's ID, which `cancelLogin` takes. */
  actionId: string;
  /** The page for the person to open. Null if the sign-in is already over. */
  authorizationUrl: string | null;
  /** Resolves to the final state of the sign-in, whether or not it succeeded. */
  wait(): Promise<ILogin['state']>;
}

/** Waits until a sign-in has its link. It throws if the provider refuses to start it. */
export async function followLogin(channel: Channel, admitted: IActionReceipt): Promise<IPendingLogin> {
  const { id: actionId } = admitted;
  let receipt = admitted;
  while (receipt.delivery === 'submitted')
    receipt = await channel.read({ kind: 'action-wait', actionId, until: 'delivered' });
  if (isReceiptSettled(receipt) && receipt.completion === null && receipt.failure)
    throw HqError.fromBody(receipt.failure);
  const read = (): Promise<ILogin> => channel.read({ kind: 'login', actionId });
  const wait = async (): Promise<ILogin['state']> => {
    await channel.settle(receipt);
    return (await read()).state;
  };
  return { actionId, authorizationUrl: (await read()).authorizationUrl, wait };
}
