import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { ignore } from '../../../shared/base/async.ts';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Problem } from '../../../shared/ui/states.tsx';
import { pageKeyHeaders, savePageKey } from '../state/page-key.ts';
import { unsubscribe } from '../state/push.ts';
import { callServer } from '../state/server.ts';

function guessName(): string {
  return /iPhone|iPad|Android|Windows|Mac|Linux/.exec(navigator.userAgent.replace(/Linux; /, ''))?.[0] ?? 'Phone';
}

/** The screen of a device that is not paired. One that has been revoked forgets its drafts and its notices here. */
export function Pairing({ code }: { code: string | undefined }): VNode {
  const work = useWork();
  const [wasPaired] = useState(Object.keys(pageKeyHeaders()).length > 0);
  useEffect(() => {
    if (!wasPaired) return;
    for (const storage of [localStorage, sessionStorage])
      for (const key of Object.keys(storage).filter((each) => each.startsWith('hq-'))) storage.removeItem(key);
    unsubscribe().catch(ignore);
  }, []);
  const onSubmit = (event: SubmitEvent): void => {
    const form = new FormData(event.currentTarget as HTMLFormElement);
    event.preventDefault();
    work.run(async (): Promise<void> => {
      savePageKey(
        (await callServer('pair', { code: String(form.get('code')), name: String(form.get('name')) })).pageKey,
      );
      location.reload();
    });
  };
  return (
    <form class="stack card pairing" aria-label="Pair this device" onSubmit={onSubmit}>
      <h2>{wasPaired ? 'This device is no longer paired' : 'Pair this device'}</h2>
      <p class="muted">
        {code ? (
          'It will be able to see your agents, and to approve any command.'
        ) : (
          <>
            For a code, run <code>jg-agent-hq ui --qr</code> on your computer.
          </>
        )}
      </p>
      <label class="field">
        <span>Code</span>
        <input
          type="text"
          name="code"
          defaultValue={code}
          placeholder="XXXX-XXXX-XXXX"
          autocomplete="one-time-code"
          autocapitalize="characters"
          spellcheck={false}
          maxLength={64}
          required
        />
      </label>
      <label class="field">
        <span>This device's name</span>
        <input type="text" name="name" defaultValue={guessName()} maxLength={60} required />
      </label>
      <Problem message={work.error} />
      <button type="submit" class="primary" aria-disabled={work.isBusy}>
        Pair
      </button>
      {/iPhone|iPad/.test(navigator.userAgent) && !matchMedia('(display-mode: standalone)').matches && (
        <p class="muted">
          For notices on this device, first add the page to the Home Screen. Then open it there, and type the code.
        </p>
      )}
    </form>
  );
}
