// Puts an agent's JSON-RPC errors into words that a person can act on, with no credential in them.
import { RequestError } from '@agentclientprotocol/sdk';
import { cutText } from '../../../shared/base/text.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';

const MAX_CAUSE_CHARACTERS = 600;
const MAX_DATA_DEPTH = 4;
const MARK = '[redacted]';

interface IErrorMeaning {
  /** The text to show when the agent's error has no message. */
  words: string;
  isSignInNeeded?: true;
}

export const ERROR_CODES: ReadonlyMap<number, IErrorMeaning> = new Map([
  [-32700, { words: 'It could not parse the request' }],
  [-32600, { words: 'The request was not valid' }],
  [-32601, { words: 'It has no such method' }],
  [-32602, { words: "The request's parameters were not valid" }],
  [-32603, { words: 'Internal error' }],
  [-32800, { words: 'It gave up the request' }],
  [-32000, { words: 'Authentication required', isSignInNeeded: true }],
  [-32002, { words: 'Something that the request names was not found' }],
  // Gemini CLI gives the model's HTTP status as the code.
  [401, { words: 'HTTP 401', isSignInNeeded: true }],
]);

/** The fields of `data` in which agents explain an error. Others can hold a whole request, with its headers. */
const CAUSE_FIELDS = ['details', 'detail', 'message', 'error', 'errors', 'reason', 'cause', 'description', 'uri'];
const SECRET_NAME = /key|token|secret|passw|credential|auth/i;
/**
 * The patterns of secrets. The first group of each match is kept. They err toward removing too much, since a failure is
 * stored.
 */
const SECRET_SHAPES = [
  /(\b(?:Bearer|Basic) +)[\w.~+/=-]{8,}/gi,
  /((?:key|token|secret|password|credentials?)["']? *[:=] *["']?)[^\s"'&,]{6,}/gi,
  /(:\/\/)[^\s/]+(?=@)/g,
  /()\b(?:sk-|[rs]k_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|AKIA|ya29\.|eyJ)[\w.*-]{8,}/g,
  /()\b(?=[a-z_]*\d)\w{24,}/gi,
];

export function asksForSignIn(error: unknown): boolean {
  return error instanceof RequestError && ERROR_CODES.get(error.code)?.isSignInNeeded === true;
}

function causesIn(data: unknown, depth: number): string[] {
  if (typeof data === 'string') return data.trim() === '' ? [] : [data];
  if (typeof data !== 'object' || data === null || depth > MAX_DATA_DEPTH) return [];
  const parts = Array.isArray(data) ? data : CAUSE_FIELDS.map((name) => (data as Record<string, unknown>)[name]);
  return parts.flatMap((part) => causesIn(part, depth + 1));
}

export function hasCauseInData({ data }: RequestError): boolean {
  return causesIn(data, 0).length > 0;
}

/** The error's message and the cause in its `data`, on one line. `env` is the agent's, whose secrets it may quote. */
export function explainError({ code, message, data }: RequestError, env: IEnvironment): string {
  const heading = message.trim() || (ERROR_CODES.get(code)?.words ?? `Error ${code}`);
  const causes = new Set(causesIn(data, 0).filter((cause) => !heading.includes(cause)));
  const secrets = Object.entries(env)
    .flatMap(([name, value = '']) => (SECRET_NAME.test(name) && value.length >= 8 ? [value] : []))
    .sort((first, second) => second.length - first.length);
  const whole = secrets.reduce((text, secret) => text.replaceAll(secret, MARK), [heading, ...causes].join(': '));
  // The text is first cut to several times the length that is shown, so that a credential which starts within the shown
  // part is still whole when it is redacted.
  const line = cutText(whole.replace(/\s+/g, ' '), 8 * MAX_CAUSE_CHARACTERS);
  const safe = SECRET_SHAPES.reduce((text, shape) => text.replace(shape, `$1${MARK}`), line);
  return cutText(safe, MAX_CAUSE_CHARACTERS)
    .toWellFormed()
    .replace(/[\s.]+$/, '');
}
