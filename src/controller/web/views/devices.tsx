import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { ago } from '../../../shared/base/time.ts';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { useQuery } from '../../../shared/ui/query.ts';
import { Empty, Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import type { IDevice, IPageCalls, IPushChoices } from '../../contracts/inbox/page.ts';
import { connection } from '../state/connection.ts';
import { canGetPush, turnOnPush, unsubscribe } from '../state/push.ts';
import { callServer } from '../state/server.ts';

const CHOICES: [keyof IPushChoices, string][] = [
  ['tellsEndings', 'Also when work ends'],
  ['showsDetail', 'Show the command or the error, on the lock screen too'],
];

function Notices({ device: { push }, pushKey }: { device: IDevice; pushKey: string }): VNode {
  const work = useWork();
  const { tellsEndings = true, showsDetail = false } = push ?? {};
  const set = (change: Partial<IPushChoices>): Promise<void> =>
    turnOnPush(pushKey, { tellsEndings, showsDetail, ...change });
  return (
    <section class="card" aria-label="Notices">
      <h2>Notices on this device</h2>
      <p class="muted">
        {canGetPush()
          ? 'Be told when something needs you, also while this page is closed.'
          : 'This browser cannot get them. On an iPhone, add the page to the Home Screen, and pair it there.'}
      </p>
      {push &&
        CHOICES.map(([key, label]) => (
          <label class="choice" key={key}>
            <input type="checkbox" checked={push[key]} onChange={() => work.run(() => set({ [key]: !push[key] }))} />{' '}
            {label}
          </label>
        ))}
      <Problem message={work.error ?? push?.problem ?? undefined} />
      <div class="buttons">
        {canGetPush() && !push && (
          <Action work={work} act={() => set({})} class="primary">
            Turn on notices
          </Action>
        )}
        {push && (
          <>
            <Action work={work} act={() => callServer('push-test', {})}>
              Send a test
            </Action>
            <Action work={work} act={() => callServer('push-set', { push: null }).then(unsubscribe)} class="quiet">
              Turn off
            </Action>
          </>
        )}
      </div>
    </section>
  );
}

function NewPairing({ origin }: { origin: string }): VNode {
  const work = useWork();
  const [pairing, setPairing] = useState<IPageCalls['device-pairing'][1]>();
  const squares = pairing?.qr
    .flatMap((row, y) => row.flatMap((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : [])))
    .join('');
  return (
    <section class="card" aria-label="Pair a device">
      {pairing && (
        <>
          <svg
            class="qr"
            viewBox={`0 0 ${pairing.qr.length} ${pairing.qr.length}`}
            role="img"
            aria-label="The pairing link, as a QR code"
          >
            <path d={squares} />
          </svg>
          <p>
            Scan that, or open {origin} and type <code>{pairing.code}</code>. It works once, for ten minutes.
          </p>
        </>
      )}
      <Problem message={work.error} />
      <div class="buttons">
        <span class="grow muted">Devices reach this dashboard at {origin}.</span>
        <Action work={work} act={async () => setPairing(await callServer('device-pairing', {}))} class="primary">
          {pairing ? 'New code' : 'Pair a device'}
        </Action>
      </div>
    </section>
  );
}

function DeviceRow({ device: { id, name, pairedAt, lastSeenAt, push } }: { device: IDevice }): VNode {
  const work = useWork();
  const facts = [`paired ${ago(pairedAt)}`, `last connected ${ago(lastSeenAt)}`, push && 'gets notices'];
  return (
    <li class="card">
      <div class="buttons">
        <span class="grow">
          <b>{name}</b> {id === connection.site?.deviceId && <span class="badge plain">this one</span>}
          <small class="below">{facts.filter(Boolean).join(' · ')}</small>
        </span>
        <Action work={work} act={() => callServer('device-revoke', { id })} question={`Shut ${name} out?`}>
          Revoke
        </Action>
      </div>
      <Problem message={work.error} />
    </li>
  );
}

export function Devices(): VNode {
  const { origin = null, deviceId } = connection.site ?? {};
  const query = useQuery('devices', () => callServer('devices', {}), { topics: ['devices'] });
  return (
    <Page title="Devices">
      <Loaded query={query} what="Reading devices">
        {({ data, pushKey }) => {
          const own = data.find(({ id }) => id === deviceId);
          return (
            <>
              {own && <Notices device={own} pushKey={pushKey} />}
              {/* A code that has been used is taken off the screen. */}
              {!own && origin && <NewPairing key={data.length} origin={origin} />}
              {!origin && (
                <Empty icon="phone" title="Answer your agents from a phone">
                  <p>Put a tunnel or a proxy with TLS in front of this dashboard, and name its address:</p>
                  <code>jg-agent-hq ui --origin https://… --qr</code>
                </Empty>
              )}
              <ul class="stack tight cards">
                {data.map((device) => (
                  <DeviceRow key={device.id} device={device} />
                ))}
              </ul>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
