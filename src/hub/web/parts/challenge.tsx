import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { IHubCodeStatus } from '../../contracts/index.ts';
import { locale } from '../state/language.ts';

const SCRIPT = 'https://challenges.cloudflare.com/turnstile/v0/api.js?render=explicit';
/** The hidden field in which the widget puts its token. */
export const CHALLENGE_FIELD = 'cf-turnstile-response';

declare const turnstile: { render(container: HTMLElement, options: object): string; remove(id: string): void };

let loaded: Promise<unknown> | undefined;

/** Cloudflare Turnstile's widget. Its token works once, so give the component a new `key` after each use. */
export function Challenge({
  status: { site_key, challenge_binding },
  action,
}: {
  status: IHubCodeStatus;
  action: string;
}): VNode {
  const container = useRef<HTMLDivElement>(null);
  useEffect(() => {
    loaded ??= new Promise((onload) =>
      document.head.append(Object.assign(document.createElement('script'), { src: SCRIPT, onload })),
    );
    const options = { sitekey: site_key, action, cData: challenge_binding, language: locale().toLowerCase() };
    const widget = loaded.then(() => container.current && turnstile.render(container.current, options));
    return (): void => void widget.then((id) => id && turnstile.remove(id));
  }, []);
  return <div ref={container} />;
}
