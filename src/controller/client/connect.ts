import { resolve } from 'node:path';
import { createLink, type ILinkOptions } from './link.ts';
import { type ILocation, type ILocationOptions, locate } from './location.ts';
import { guardProject } from './project-guard.ts';
import { HqClient } from './sdk/client.ts';

/** The options of `connect`. */
export type IConnectOptions = ILocationOptions & ILinkOptions;

/** Creates a client without contacting the controller. Its first request reaches or starts one. */
export function createClient(location: ILocation, options: ILinkOptions): HqClient {
  return new HqClient(guardProject(createLink(location, options), location), (path?: string): string =>
    path ? resolve(location.cwd, path) : location.workspaceRoot(),
  );
}

/**
 * Connects to the project's controller, and starts one if none is running.
 *
 * @example
 * await using hq = await connect();
 * const thread = await hq.threads.create({ provider: 'claude' });
 * const { status, text } = await thread.send('Fix the failing test').result;
 */
export async function connect(options: IConnectOptions = {}): Promise<HqClient> {
  // With a workspace and no `cwd`, the project is the workspace's, wherever the program is run from.
  const { cwd, workspaceRoot, stateRoot } = options;
  const anchored =
    cwd === undefined && workspaceRoot
      ? { cwd: workspaceRoot, workspaceRoot: resolve(workspaceRoot), stateRoot: stateRoot && resolve(stateRoot) }
      : {};
  const client = createClient(locate({ ...options, ...anchored }), options);
  await client.request({ kind: 'status' });
  return client;
}
