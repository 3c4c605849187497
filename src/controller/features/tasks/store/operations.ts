import { journalled } from '../../../core/store.ts';
import { change, findReplay } from './changes.ts';
import { dispatch, obstruct, planDispatch, retrySession } from './dispatch.ts';
import { followAllThreads } from './gate.ts';
import { readTaskInbox } from './inbox.ts';
import { fanOut } from './messages.ts';
import { readyRequests } from './readiness.ts';
import { read } from './reads.ts';
import { findPeer, isInAnyTask, mayReadSessions, readToolScope } from './tool-scope.ts';

/** The operations that this feature runs in the store worker. */
export const TASK_OPERATIONS = {
  readCollaboration: read,
  findReplay,
  changeCollaboration: journalled(change),
  fanOut,
  followAllThreads: journalled(followAllThreads),
  readyRequests,
  planDispatch,
  dispatch: journalled(dispatch),
  obstruct: journalled(obstruct),
  retrySession: journalled(retrySession),
  isInAnyTask,
  readToolScope,
  findPeer,
  mayReadSessions,
  readTaskInbox,
};

export type ITaskOperations = typeof TASK_OPERATIONS;
