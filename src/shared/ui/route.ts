import { useEffect } from 'preact/hooks';
import { useRedraw } from './hooks.ts';

/** Routes are in the fragment, so that the page works wherever it is mounted. */
export function href(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join('/')}`;
}

export function go(...parts: string[]): void {
  location.hash = href(...parts);
}

export function useRoute(): string[] {
  const redraw = useRedraw();
  useEffect(() => {
    addEventListener('hashchange', redraw);
    return (): void => removeEventListener('hashchange', redraw);
  }, []);
  try {
    return location.hash.slice(2).split('/').map(decodeURIComponent);
  } catch {
    return [''];
  }
}
