import { join } from 'node:path';

/** Each page's folder, under `src`. */
const FOLDERS = { dashboard: 'controller/web', hub: 'hub/web' } as const;

export type IPageName = keyof typeof FOLDERS;

/** A page's files, by name. A PNG image is in base64. */
export type IPageFiles = Record<string, string>;

const APP_TAGS = [
  '<link rel="manifest" href="manifest.json" crossorigin="use-credentials">',
  '<link rel="apple-touch-icon" href="icon-192.png">',
  '<meta name="theme-color" content="#ffffff" media="(prefers-color-scheme: light)">',
  '<meta name="theme-color" content="#14141a" media="(prefers-color-scheme: dark)">',
].join('\n');

/** What lets a page be installed as an app: a manifest, icons and a service worker. */
async function buildAppFiles(source: (name: string) => string, html: string): Promise<IPageFiles> {
  const { outputs } = await Bun.build({
    entrypoints: [source('worker.ts')],
    target: 'browser',
    minify: true,
    format: 'iife',
  });
  const image = async (name: string): Promise<string> =>
    Buffer.from(await Bun.file(source(`app/${name}`)).bytes()).toString('base64');
  return {
    'index.html': html.replace('</head>', `${APP_TAGS}\n</head>`),
    'manifest.json': await Bun.file(source('app/manifest.json')).text(),
    'worker.js': (await outputs[0]?.text()) ?? '',
    'icon-192.png': await image('icon-192.png'),
    'icon-512.png': await image('icon-512.png'),
  };
}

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
  if (page === 'dashboard') Object.assign(files, await buildAppFiles(source, files['index.html']));
  return { files, inputs: Object.keys(metafile?.inputs ?? {}) };
}
