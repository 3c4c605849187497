// Serves the files of the dashboard or of the hub's page.

import type { Env, Hono } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import type { IPageFiles, IPageName } from './build.ts';

/** Returns one of a page's files, or undefined if there is no such file. */
export type IPageServer = (name: string) => Promise<Response | undefined>;

/**
 * Serves the files that `build.ts` embedded. When Bun runs the sources there are none, and the page is built on demand.
 */
export function servePage(page: IPageName, embedded: IPageFiles | undefined): IPageServer {
  let files: IPageFiles | Promise<IPageFiles> | undefined = embedded;
  return async (name: string): Promise<Response | undefined> => {
    files ??= import('./build.ts').then(async ({ buildPage }) => (await buildPage(page)).files);
    const all = await files;
    return Object.hasOwn(all, name)
      ? new Response(name.endsWith('.png') ? Buffer.from(all[name] ?? '', 'base64') : all[name], {
          headers: { 'content-type': getMimeType(name) ?? '' },
        })
      : undefined;
  };
}

/** Serves a page at `basePath/` with its files beside it, and redirects `basePath` there. `basePath` may be empty. */
export function addPageRoutes<Bindings extends Env>(
  app: Hono<Bindings>,
  basePath: string,
  pageFile: IPageServer,
): void {
  if (basePath) app.get(basePath, (context) => context.redirect(`${basePath}/`));
  app.get(`${basePath}/`, async (context) => (await pageFile('index.html')) ?? context.notFound());
  app.get(
    `${basePath}/:name`,
    async (context) => (await pageFile(context.req.param('name') ?? '')) ?? context.notFound(),
  );
}
