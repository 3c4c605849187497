// What the command line needs to read or replace the gateway's bearer token, whether or not a controller is running.
export { readToken, replaceToken } from '../gateway/token.ts';
