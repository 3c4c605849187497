import { HqError } from '../../../../shared/base/errors.ts';

export function forbidden(message: string): HqError {
  return new HqError('JG_AGENT_HQ_COLLABORATION_FORBIDDEN', message);
}

export function collision(message: string): HqError {
  return new HqError('JG_AGENT_HQ_COLLABORATION_CONFLICT', message);
}

export function checkRevision(what: string, { revision }: { revision: number }, expected: number | undefined): void {
  if ((expected ?? revision) !== revision)
    throw collision(`The ${what} is at revision ${revision}, not ${expected}. Read it again.`);
}
