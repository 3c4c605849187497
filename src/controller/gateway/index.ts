// The gateway puts a controller on HTTP: its requests as a JSON API, its events as a stream, and the dashboard.
//
// This file is the public `jg-agent-hq/gateway`. The command line has two private entries besides: loopback.ts serves
// the gateway on 127.0.0.1, and token.ts reads its token without loading the rest.

export { createHqGateway, type IHqGatewayOptions } from './gateway.ts';
