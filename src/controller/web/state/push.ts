// The service worker, which lets the page open offline as an app, and this device's subscription to Web Push.

import { ignore } from '../../../shared/base/async.ts';
import type { IPushAddress, IPushChoices } from '../../contracts/inbox/page.ts';
import { callServer } from './server.ts';

interface ITrustedTypes {
  createPolicy(name: string, rules: { createScriptURL(): string }): { createScriptURL(url: string): string };
}

const WORKER = 'worker.js';

export function canGetPush(): boolean {
  return 'serviceWorker' in navigator && 'PushManager' in globalThis;
}

export function startWorker(): void {
  if (!('serviceWorker' in navigator)) return;
  // The page's security policy takes a script's address only from such a policy. This one can give no other.
  const policy = (globalThis as { trustedTypes?: ITrustedTypes }).trustedTypes?.createPolicy('worker', {
    createScriptURL: () => WORKER,
  });
  navigator.serviceWorker.register(policy?.createScriptURL(WORKER) ?? WORKER).catch(ignore);
  navigator.serviceWorker.addEventListener('message', ({ data }: MessageEvent<{ link: string }>): void => {
    location.hash = data.link;
  });
  navigator.serviceWorker.startMessages();
}

/** It must be called from a tap, or the browser will not ask for permission. */
export async function turnOnPush(pushKey: string, choices: IPushChoices): Promise<void> {
  if ((await Notification.requestPermission()) !== 'granted')
    throw new Error("Notifications are blocked. Allow them for this page in the browser's or the phone's settings.");
  const { pushManager } = await navigator.serviceWorker.ready;
  const subscribe = (): Promise<PushSubscription> =>
    pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: pushKey });
  // A subscription under another server's key is in the way of a new one.
  const subscription = await subscribe().catch(() => unsubscribe().then(subscribe));
  const { endpoint, keys } = subscription.toJSON() as IPushAddress;
  await callServer('push-set', { push: { endpoint, keys, ...choices } });
}

export async function unsubscribe(): Promise<void> {
  const registration = canGetPush() ? await navigator.serviceWorker.getRegistration() : undefined;
  await (await registration?.pushManager.getSubscription())?.unsubscribe();
}
