import { getMimeType } from 'hono/utils/mime';
import type { IPageFiles, IPageName } from './build.ts';

/** Gives undefined when the page has no such file. */
export type IPageServer = (name: string) => Promise<Response | undefined>;

/** `embedded` is what `build.ts` put in the bundle, and is absent when Bun runs the sources. */
export function servePage(page: IPageName, embedded: IPageFiles | undefined): IPageServer {
  let files: IPageFiles | Promise<IPageFiles> | undefined = embedded;
  return async (name: string): Promise<Response | undefined> => {
    files ??= import('./build.ts').then(async ({ buildPage }) => (await buildPage(page)).files);
    const all = await files;
    return Object.hasOwn(all, name)
      ? new Response(all[name], { headers: { 'content-type': getMimeType(name) ?? '' } })
      : undefined;
  };
}
