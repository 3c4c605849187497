import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { editCodexConfig } from './native-setup.ts';

/** Signs the sandbox's Codex in to a made-up account, whose every endpoint is this loopback server. */
export async function signInToFakeBackend(world) {
  const backend = { usedPercent: 12, isDown: false, resetAt: Math.floor(Date.now() / 1000) + 3600 };
  const window = (used_percent, seconds) => ({
    used_percent,
    limit_window_seconds: seconds,
    reset_after_seconds: 3600,
    reset_at: backend.resetAt,
  });
  const server = createServer(({ url, headers }, response) => {
    const send = (body, status = 200) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (url.endsWith('/accounts/check')) {
      return send({
        accounts: [
          {
            id: 'account',
            workspace_backend_origin: `https://${headers.host}`,
            account_routing_override: 'NO_CONSTRAINT',
          },
        ],
      });
    }
    if (!url.endsWith('/usage') || backend.isDown) return send({}, url === '/revoke' ? 200 : 404);
    const isReached = backend.usedPercent >= 100;
    send({
      plan_type: 'plus',
      rate_limit: {
        allowed: !isReached,
        limit_reached: isReached,
        primary_window: window(backend.usedPercent, 18_000),
        secondary_window: window(34, 604_800),
      },
      rate_limit_reached_type: isReached ? { type: 'rate_limit_reached' } : null,
      credits: { has_credits: true, unlimited: false, balance: '5.00' },
      rate_limit_reset_credits: { available_count: 1 },
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;

  const claims = {
    email: 'dev@example.test',
    exp: 4e9,
    'https://api.openai.com/auth': {
      chatgpt_plan_type: 'plus',
      chatgpt_account_id: 'account',
      chatgpt_user_id: 'user',
    },
  };
  const token = `${[{ alg: 'none' }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.unsigned`;
  const tokens = { id_token: token, access_token: token, refresh_token: 'made-up', account_id: 'account' };
  writeFileSync(
    join(world.env.CODEX_HOME, 'auth.json'),
    JSON.stringify({ auth_mode: 'chatgpt', tokens, last_refresh: new Date().toISOString() }),
  );
  editCodexConfig(world, /^/, `chatgpt_base_url = "${origin}"\ncli_auth_credentials_store = "file"\n`);
  editCodexConfig(world, 'wire_api', 'requires_openai_auth = true\nwire_api');
  editCodexConfig(world, '[features]', '[features]\napps = false');
  Object.assign(world.env, {
    CODEX_REVOKE_TOKEN_URL_OVERRIDE: `${origin}/revoke`,
    CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${origin}/token`,
  });
  return Object.assign(backend, {
    [Symbol.dispose]() {
      server.closeAllConnections();
      server.close();
    },
  });
}
