// The service worker of a paired device. It keeps the page's own files, and nothing of a project, so that the app opens offline.
// It also shows pushed notices, and opens the item of one that is tapped.

import type { IPushNotice } from '../contracts/inbox/page.ts';

/** The parts of a service worker's scope that are used here. The page's types have none of them. */
interface IWorkerEvents {
  install: object;
  activate: object;
  fetch: { request: Request; respondWith(response: Promise<Response>): void };
  push: { data: { json(): IPushNotice } | null };
  notificationclick: { notification: Notification };
}
interface IWindow {
  focus(): Promise<unknown>;
  postMessage(message: unknown): void;
}
interface IWorkerScope {
  registration: ServiceWorkerRegistration;
  clients: {
    claim(): Promise<void>;
    matchAll(query: { type: 'window' }): Promise<IWindow[]>;
    openWindow(url: string): Promise<unknown>;
  };
  skipWaiting(): Promise<void>;
  addEventListener<Type extends keyof IWorkerEvents>(
    type: Type,
    listener: (event: IWorkerEvents[Type] & { waitUntil(work: Promise<unknown>): void }) => void,
  ): void;
}

const CACHE = 'page';
/** How long the network has before the kept copy is used. */
const NETWORK_MS = 4000;

const worker = globalThis as unknown as IWorkerScope;
const FILES = ['./', 'app.js', 'app.css', 'icon.svg'].map((name) => new URL(name, worker.registration.scope).href);

async function fetchOrKept(url: string): Promise<Response> {
  const cache = await caches.open(CACHE);
  const kept = await cache.match(url);
  const fetching = fetch(url).then(async (response): Promise<Response> => {
    if (response.ok) await cache.put(url, response.clone());
    // A proxy answers so while the dashboard is down.
    return response.status >= 502 && kept ? kept : response;
  });
  if (!kept) return fetching;
  return Promise.race([
    fetching.catch(() => kept),
    new Promise<Response>((resolve) => setTimeout(resolve, NETWORK_MS, kept)),
  ]);
}

async function open(link: string): Promise<void> {
  const [window] = await worker.clients.matchAll({ type: 'window' });
  window?.postMessage({ link });
  await (window ? window.focus() : worker.clients.openWindow(new URL(link, worker.registration.scope).href));
}

worker.addEventListener('install', (event) =>
  event.waitUntil(Promise.all(FILES.map(fetchOrKept)).then(() => worker.skipWaiting())),
);
worker.addEventListener('activate', (event) => event.waitUntil(worker.clients.claim()));
worker.addEventListener('fetch', (event): void => {
  const [url = ''] = event.request.url.split('#');
  if (FILES.includes(url)) event.respondWith(fetchOrKept(url));
});
worker.addEventListener('push', (event): void => {
  const { title, body, link, tag } = event.data?.json() ?? { title: 'Agent HQ', body: '', link: '#/', tag: '' };
  event.waitUntil(worker.registration.showNotification(title, { body, tag, icon: 'icon-192.png', data: link }));
});
worker.addEventListener('notificationclick', (event): void => {
  event.notification.close();
  event.waitUntil(open(event.notification.data));
});
