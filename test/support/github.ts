// A stand-in for GitHub: `git http-backend` on a loopback port, and the pull requests' REST routes on a Unix socket, to
// which the real `gh` sends every request.
import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { git, write } from './git.ts';

async function answerGit(root, request) {
  const { pathname, search } = new URL(request.url);
  const env = {
    PATH: '/usr/bin:/bin',
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
    REMOTE_USER: 'person',
    REQUEST_METHOD: request.method,
    PATH_INFO: pathname,
    QUERY_STRING: search.slice(1),
    CONTENT_TYPE: request.headers.get('content-type') ?? '',
    HTTP_CONTENT_ENCODING: request.headers.get('content-encoding') ?? '',
  };
  const { stdout } = spawnSync('git', ['http-backend'], { env, input: await request.bytes() });
  const end = stdout.indexOf('\r\n\r\n');
  const headers = new Headers(
    String(stdout.subarray(0, end))
      .split('\r\n')
      .map((line) => line.split(/: (.*)/, 2)),
  );
  return new Response(stdout.subarray(end + 4), {
    headers,
    status: Number.parseInt(headers.get('status') ?? '200', 10),
  });
}

/** Gives the world's repository the remote `origin`, and its environment a signed-in `gh`. */
export function serveGitHub(world) {
  const root = join(world.root, 'github');
  const bare = join(root, 'team/app.git');
  mkdirSync(bare, { recursive: true });
  git(bare, 'init', '-q', '--bare');
  const hub = { bare, pulls: [], losesNextAnswer: false };
  const present = (pull) => ({
    ...pull,
    head: { ref: pull.head.split(':')[1], sha: git(bare, 'rev-parse', pull.head.split(':')[1]) },
  });
  const answerApi = async (request) => {
    const { pathname, searchParams } = new URL(request.url);
    const [isKnown, number] = /\/repos\/team\/app\/pulls(?:\/(\d+))?$/.exec(pathname) ?? [];
    if (request.headers.get('authorization') !== 'token made-up')
      return Response.json({ message: 'Bad credentials' }, { status: 401 });
    if (!isKnown) return Response.json({ message: 'Not Found' }, { status: 404 });
    const fields = request.method === 'GET' ? {} : await request.json();
    if (number) return Response.json(present(Object.assign(hub.pulls[number - 1], fields)));
    if (request.method === 'GET')
      return Response.json(hub.pulls.filter(({ head }) => head === searchParams.get('head')).map(present));
    const count = hub.pulls.length + 1;
    hub.pulls.push({ ...fields, number: count, state: 'open', html_url: `https://example.com/team/app/pull/${count}` });
    const isLost = hub.losesNextAnswer;
    hub.losesNextAnswer = false;
    return isLost ? new Response('', { status: 502 }) : Response.json(present(hub.pulls.at(-1)), { status: 201 });
  };
  const socket = join(world.root, 'gh.sock');
  const servers = [
    Bun.serve({ hostname: '127.0.0.1', port: 0, fetch: (request) => answerGit(root, request) }),
    Bun.serve({ unix: socket, fetch: answerApi }),
  ];
  write(root, { 'gh/config.yml': `http_unix_socket: ${socket}\n` });
  Object.assign(world.env, { GH_CONFIG_DIR: join(root, 'gh'), GH_ENTERPRISE_TOKEN: 'made-up' });
  symlinkSync(Bun.which('gh'), join(world.root, 'bin/gh'));
  git(world.workspaceRoot, 'remote', 'add', 'origin', `${servers[0].url}team/app.git`);
  git(world.workspaceRoot, 'push', '-q', bare, 'main');
  return Object.assign(hub, { [Symbol.asyncDispose]: () => Promise.all(servers.map((server) => server.stop(true))) });
}
