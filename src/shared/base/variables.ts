import { invalidRequest } from './errors.ts';

const REFERENCE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/**
 * Copies JSON data with `${NAME}` and `${NAME:-DEFAULT}` filled in, in every string, as Claude Code does in `.mcp.json`.
 * `subject` names the data in the error for a variable that is not set.
 */
export function expandVariables<Data>(data: Data, env: Record<string, string | undefined>, subject: string): Data {
  const lookUp = (_reference: string, name: string, fallback: string | undefined): string => {
    const value = fallback === undefined ? env[name] : env[name] || fallback;
    if (typeof value !== 'string') throw invalidRequest(`${subject} needs the variable ${name}, which is not set.`);
    return value;
  };
  const expand = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? value.replace(REFERENCE, lookUp) : value;
  return JSON.parse(JSON.stringify(data, expand));
}
