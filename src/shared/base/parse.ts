import type { z } from 'zod';
import { HqError, type IErrorIssue } from './errors.ts';

const MAX_ISSUES = 8;
const MAX_ISSUE_CHARACTERS = 400;

/** Parses what a caller gave us, or throws an `invalid-request` error that names each wrong field. */
export function parseInput<Value>(schema: z.ZodType<Value>, input: unknown, subject: string): Value {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.slice(0, MAX_ISSUES).map(
    (issue): IErrorIssue => ({
      path: issue.path.join('.').slice(0, MAX_ISSUE_CHARACTERS),
      message: issue.message.slice(0, MAX_ISSUE_CHARACTERS),
    }),
  );
  const detail = issues.map(({ path, message }) => (path ? `${path}: ${message}` : message)).join('; ');
  throw new HqError('JG_AGENT_HQ_REQUEST_INVALID', `Invalid ${subject}. ${detail}.`, { issues });
}
