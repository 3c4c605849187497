import { getMimeType } from 'hono/utils/mime';
import type { IPageFiles } from './build-page.ts';

/** Set by `build.ts`, and absent when Bun runs the sources. */
declare const HQ_PAGE: IPageFiles | undefined;

let files: Promise<IPageFiles> | undefined;

async function load(): Promise<IPageFiles> {
  return typeof HQ_PAGE === 'undefined' ? (await (await import('./build-page.ts')).buildPage()).files : HQ_PAGE;
}

/** Undefined when the dashboard has no such file. */
export async function pageFile(name: string): Promise<Response | undefined> {
  files ??= load();
  const all = await files;
  return Object.hasOwn(all, name)
    ? new Response(all[name], { headers: { 'content-type': getMimeType(name) ?? '' } })
    : undefined;
}
