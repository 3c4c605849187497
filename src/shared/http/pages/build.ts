import { join } from 'node:path';

/** Each page's folder, under `src`. */
const FOLDERS = { dashboard: 'controller/web', hub: 'hub/web' } as const;

export type IPageName = keyof typeof FOLDERS;

/** A page's files, by name. */
export type IPageFiles = Record<string, string>;

/** Bundles a page. It needs Bun and the sources, so `build.ts` runs it once for each page and embeds the result. */
export async function buildPage(page: IPageName): Promise<{ files: IPageFiles; inputs: string[] }> {
  const source = (name: string, folder: string = FOLDERS[page]): string =>
    join(import.meta.dirname, '../../..', folder, name);
  const { outputs, metafile } = await Bun.build({
    entrypoints: [source('main.tsx'), source('styles/index.css')],
    target: 'browser',
    minify: true,
    metafile: true,
    define: { 'process.env.NODE_ENV': '"production"' },
    jsx: { runtime: 'automatic', importSource: 'preact', development: false },
  });
  const text = async (ending: string): Promise<string> =>
    (await outputs.find(({ path }) => path.endsWith(ending))?.text()) ?? '';
  const files = {
    'index.html': await Bun.file(source('index.html', 'shared/ui')).text(),
    'icon.svg': await Bun.file(source('icon.svg', 'shared/ui')).text(),
    'app.js': await text('.js'),
    'app.css': await text('.css'),
  };
  return { files, inputs: Object.keys(metafile?.inputs ?? {}) };
}
