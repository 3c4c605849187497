import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** `CHROMIUM_PATH`, or a Chromium or Chrome that is installed. */
export function findChromium() {
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const onPath = names.flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)));
  const found =
    process.env.CHROMIUM_PATH ??
    [...onPath, '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'].find((path) => existsSync(path));
  if (!found) throw new Error('The dashboard is tested in Chromium. Install it, or set CHROMIUM_PATH.');
  return found;
}
