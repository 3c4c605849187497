import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { ignore } from '../../shared/base/async.ts';
import { Frame } from '../../shared/ui/frame.tsx';
import { currentRoute } from '../../shared/ui/route.ts';
import { Empty, Loading } from '../../shared/ui/states.tsx';
import { Keys } from './keys.tsx';
import { Palette } from './palette.tsx';
import { View } from './routes.tsx';
import { Sidebar } from './sidebar.tsx';
import { connection } from './state/connection.ts';
import type { Project } from './state/project.ts';
import { startWorker } from './state/push.ts';
import { Pairing } from './views/pairing.tsx';

const LAST_PROJECT = 'hq-project';
const IS_REMOTE = location.protocol === 'https:';

function describeLoss(): string {
  if (connection.site?.deviceId) return 'There is no connection. A message that you send goes out when it is back.';
  return connection.site?.isShared
    ? 'The dashboard is not answering. If it was stopped, run "jg-agent-hq ui", and this page will carry on.'
    : 'The controller is not answering. This page will carry on when it is back.';
}

/** The project that the address names or, if it names none, the one that was last shown. */
function useRoute(): { project: Project | undefined; route: string[] } {
  const whole = currentRoute();
  const { projects, site } = connection;
  const namedId = whole[0] === 'p' && site?.isShared ? whole[1] : undefined;
  const wantedId = namedId ?? sessionStorage.getItem(LAST_PROJECT) ?? localStorage.getItem(LAST_PROJECT);
  const usual = namedId ? undefined : (projects.find(({ view }) => view.state === 'running') ?? projects[0]);
  const project = projects.find(({ id }) => id === wantedId) ?? usual;
  useEffect(() => {
    for (const storage of project ? [sessionStorage, localStorage] : [])
      storage.setItem(LAST_PROJECT, project?.id ?? '');
  }, [project]);
  return { project, route: whole[0] === 'p' ? whole.slice(2) : whole };
}

function Shell(): VNode {
  const { project, route } = useRoute();
  const keys = useRef<HTMLDialogElement>(null);
  const [showsPalette, setShowsPalette] = useState(false);
  const waitingCount = connection.projects.reduce((sum, { inbox }) => sum + inbox.data.length, 0);
  const path = currentRoute().join('/');
  useEffect(() => {
    document.title = `${waitingCount ? `(${waitingCount}) ` : ''}Agent HQ`;
    if (connection.site?.deviceId) navigator.setAppBadge?.(waitingCount).catch(ignore);
  }, [waitingCount]);
  useEffect(() => void (connection.site?.deviceId && startWorker()), []);
  return (
    <Frame
      path={path}
      menuLabel="Sessions and places"
      hasNews={waitingCount > 0}
      sidebar={
        <Sidebar
          project={project}
          waitingCount={waitingCount}
          place={route[0] ?? ''}
          showKeys={() => keys.current?.showModal()}
          showPalette={() => setShowsPalette(true)}
        />
      }
      dialogs={
        <>
          <Keys dialog={keys} showPalette={() => setShowsPalette(true)} />
          {showsPalette && <Palette current={project} onClose={() => setShowsPalette(false)} />}
        </>
      }
    >
      {connection.state !== 'live' && (
        <p class="offline" role="status">
          <span class="spinner" /> {describeLoss()}
        </p>
      )}
      <View key={path} route={route} project={project} />
    </Frame>
  );
}

/** Shows the dashboard once the connection has been live. `pairingCode` is the one that a link has brought. */
export function App({ pairingCode }: { pairingCode: string | undefined }): VNode {
  const { state, site } = connection;
  if (site && state !== 'signed-out' && state !== 'unpaired') return <Shell />;
  return (
    <main class="alone">
      <img src="icon.svg" alt="" />
      <h1>Agent HQ</h1>
      {state === 'connecting' ? (
        <Loading what="Connecting" />
      ) : state === 'unpaired' ? (
        <Pairing code={pairingCode} />
      ) : IS_REMOTE ? (
        <Empty icon="alert" title={state === 'lost' ? 'Your computer cannot be reached' : 'This page is not signed in'}>
          <p>This page carries on by itself once it can.</p>
        </Empty>
      ) : (
        <Empty icon="alert" title={state === 'lost' ? 'The dashboard is not answering' : 'This page is not signed in'}>
          <p>Run this, and open the link that it gives:</p>
          <code>jg-agent-hq ui</code>
        </Empty>
      )}
    </main>
  );
}
