import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';

/** An MCP server on loopback that wants an OAuth sign-in, and is its own authorization server. */
export async function startOAuthMcpServer() {
  const server = createServer(async (request, response) => {
    const send = (body, status = 200) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const { pathname } = new URL(request.url, origin);
    if (pathname.includes('oauth-protected-resource'))
      return send({ resource: `${origin}/mcp`, authorization_servers: [origin] });
    if (pathname.includes('oauth-authorization-server')) {
      const endpoints = {
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${origin}/token`,
        registration_endpoint: `${origin}/register`,
      };
      return send({
        issuer: origin,
        ...endpoints,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
      });
    }
    if (pathname === '/register') return send({ ...(await json(request)), client_id: 'test-client' }, 201);
    if (pathname === '/token') return send({ access_token: 'test-token', token_type: 'Bearer', expires_in: 3600 });
    if (pathname !== '/mcp') return send({}, 404);
    if (request.headers.authorization !== 'Bearer test-token') {
      return response
        .writeHead(401, {
          'www-authenticate': `Bearer resource_metadata="${origin}/.well-known/oauth-protected-resource"`,
        })
        .end();
    }
    const mcp = new McpServer({ name: 'guarded', version: '1.0.0' });
    mcp.registerTool('whoami', {}, () => ({ content: [{ type: 'text', text: 'signed in' }] }));
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    await mcp.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    url: `${origin}/mcp`,
    /** Does what a browser would once the person has agreed or refused: calls the CLI back on loopback. */
    async decide(authorizationUrl, isAgreed) {
      const { searchParams } = new URL(authorizationUrl);
      const callback = new URL(searchParams.get('redirect_uri'));
      callback.search = new URLSearchParams({
        state: searchParams.get('state'),
        ...(isAgreed ? { code: 'test-code' } : { error: 'access_denied' }),
      });
      await fetch(callback, { redirect: 'manual' });
    },
    [Symbol.dispose]() {
      server.closeAllConnections();
      server.close();
    },
  };
}
