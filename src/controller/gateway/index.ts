export { createHqGateway, type IHqGatewayOptions } from './gateway.ts';
