// What `serve` needs to open the HTTP gateway. It is apart from `serve.ts`, so that it loads only when it is asked for.
export { type ILoopbackGateway, openLoopbackGateway } from '../gateway/loopback.ts';
