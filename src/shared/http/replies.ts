import { printableJson } from '../base/text.ts';

/** A JSON response that is safe to print on a terminal, and ends with a newline. */
export function jsonResponse(value: unknown, status: number = 200, headers: Record<string, string> = {}): Response {
  return new Response(`${printableJson(value)}\n`, {
    status,
    headers: { 'content-type': 'application/json', ...headers },
  });
}
