// Records which functions the executable runs, so that the next build can put their bytecode side by side. The
// executable then reads fewer pages of itself: it starts sooner, and keeps less in memory.
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/**
 * Starts a controller and asks it for its status, in a temporary home that has no agent on its path. Returns the
 * profiles that it wrote into `directory`, the command's before the controller's, since commands start far more often.
 */
export async function recordProfiles(executable: string, directory: string): Promise<string[]> {
  const home = await mkdtemp(join(tmpdir(), 'hq-profile-'));
  const project = join(home, 'project');
  const start = (command: string): Bun.Subprocess<'ignore', 'pipe', 'inherit'> =>
    Bun.spawn([executable, command], {
      cwd: project,
      env: { HOME: home, PATH: home, BUN_BYTECODE_ORDER_OUT: join(directory, `${command}.order`) },
      stderr: 'inherit',
    });
  for (const folder of [project, directory]) await mkdir(folder, { recursive: true });
  const controller = start('serve');
  try {
    // The controller prints its first line once it listens.
    await controller.stdout.getReader().read();
    for (const command of ['status', 'stop']) {
      if ((await start(command).exited) !== 0) throw new Error(`"${command}" failed in the new executable`);
    }
    await controller.exited;
  } finally {
    controller.kill();
    await rm(home, { recursive: true, force: true });
  }
  return ['status', 'serve'].map((command) => join(directory, `${command}.order`));
}
