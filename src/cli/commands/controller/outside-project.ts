import type { ILocation } from '../../../controller/client/location.ts';
import { HqError, hasErrorCode } from '../../../shared/base/errors.ts';

/** Rethrows an error. In a folder that can have no controller, such as the home folder, it says how to reach the others. */
export function explainOutsideProject({ project, isStateRootChosen }: ILocation, error: unknown): never {
  if (project !== undefined || isStateRootChosen || !hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING'))
    throw error;
  throw new HqError(
    'JG_AGENT_HQ_RUNTIME_NOT_RUNNING',
    'This folder is no project. "jg-agent-hq project list" shows every controller, "inbox" what needs you, and "stop --all" stops them.',
  );
}
