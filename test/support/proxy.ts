// Real nginx with TLS on the loopback interface, configured as the phone's guide says, and a stand-in for a push service.
import { spawnSync } from 'node:child_process';
import { createECDH, createHash, randomBytes, X509Certificate } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decrypt } from 'http_ece';
import { findNginx } from '../programs.mjs';
import { blocksOf } from './docs.ts';
import { launch } from './world.ts';

export function freePort() {
  using server = Bun.listen({ hostname: '127.0.0.1', port: 0, socket: { data() {} } });
  return server.port;
}

/** A certificate for localhost. `pin` is what has Chromium trust it. */
export function makeCertificate(folder) {
  const [certPath, keyPath] = ['tls.pem', 'tls.key'].map((name) => join(folder, name));
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1'];
  spawnSync('openssl', [
    'req',
    '-x509',
    '-newkey',
    'rsa:2048',
    '-nodes',
    '-keyout',
    keyPath,
    '-out',
    certPath,
    ...subject,
  ]);
  const [cert, key] = [certPath, keyPath].map((path) => readFileSync(path, 'utf8'));
  const publicKey = new X509Certificate(cert).publicKey.export({ type: 'spki', format: 'der' });
  return { certPath, keyPath, cert, key, pin: createHash('sha256').update(publicKey).digest('base64') };
}

export function createNginx(folder, { certPath, keyPath }, upstreamPort) {
  const port = freePort();
  const site = blocksOf('docs/guides/phone.md')
    .find(({ language }) => language === 'nginx')
    .code.replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace(/\/etc\S+pem/, certPath)
    .replace(/\/etc\S+key/, keyPath)
    .replace(':4100', `:${upstreamPort}`);
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (name) => `${name}_temp_path ${folder}/nginx-${name};`,
  );
  const main = `daemon off; master_process off; pid ${folder}/nginx.pid; error_log stderr info; events {}`;
  writeFileSync(join(folder, 'nginx.conf'), `${main}\nhttp { access_log off; ${folders.join(' ')}\n${site}}`);
  let running;
  const stop = async () => {
    running?.child.kill('SIGKILL');
    await running?.finished;
  };
  return {
    origin: `https://localhost:${port}`,
    async start() {
      running = launch(
        ['sh', '-c', 'exec "$@" 2>&1', 'sh', findNginx(), '-e', 'stderr', '-p', folder, '-c', 'nginx.conf'],
        { env: {} },
      );
      await running.printed('getrlimit');
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

/** It plays the browser's part too: it has the subscription's private key, and decrypts what it is sent. */
export function servePush({ cert, key }) {
  const privateKey = createECDH('prime256v1');
  const keys = { p256dh: privateKey.generateKeys('base64url'), auth: randomBytes(16).toString('base64url') };
  const arrivals = new EventEmitter();
  const service = { notices: [], status: 201 };
  const server = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    tls: { cert, key },
    async fetch(request) {
      const body = Buffer.from(await request.arrayBuffer());
      const notice = JSON.parse(decrypt(body, { version: 'aes128gcm', privateKey, authSecret: keys.auth }));
      service.notices.push({ ...notice, authorization: request.headers.get('authorization') });
      arrivals.emit('notice');
      return new Response(null, { status: service.status });
    },
  });
  return Object.assign(service, {
    subscription: { endpoint: `https://127.0.0.1:${server.port}/push`, keys },
    async noticeTitled(title) {
      while (!service.notices.some((each) => each.title === title)) await once(arrivals, 'notice');
      return service.notices.find((each) => each.title === title);
    },
    [Symbol.asyncDispose]: () => server.stop(true),
  });
}
