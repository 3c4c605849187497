// The hub's core, which every feature builds on: the database, authentication, permissions, idempotency receipts, each
// session's log and its delivery to sockets. It has no routes, and knows no feature.
//
// Core owns the tables that decide who may do what, and the log. Features reach those only through these functions.

export {
  findActors,
  type IActor,
  newSecret,
  presentActor,
  requireActor,
  unauthorized,
} from './authentication/credentials.ts';
export {
  devicesOf,
  findDevice,
  insertDevice,
  removeDevice,
  removeDevicesOf,
  selectDevices,
  updateDevice,
} from './authentication/devices.ts';
export {
  DELETED_USER,
  findUserByEmail,
  findUserById,
  hasUsers,
  insertUser,
  listUsers,
  removeUser,
  updateUser,
} from './authentication/users.ts';
export type { IAnswer, ICall, IVisitor } from './call.ts';
export { backUp, restore } from './database/backup.ts';
export { WHOLE_HUB } from './database/engine.ts';
export { deleteExpiredRows, type IExpiringTable } from './database/expiry.ts';
export { readHubState, savePublicUrl } from './database/hub-state.ts';
export { migrate } from './database/migrations.ts';
export { DATABASE_FILE } from './database/sqlite.ts';
export { type IStoreLocation, type IWrite, Store } from './database/store.ts';
export {
  type ICodeRow,
  type IDb,
  type IDeviceRow,
  type IInvitationRow,
  type IRequestRow,
  type IRuntimeRow,
  type ISessionRow,
  type IUserRow,
  timestamp,
} from './database/tables.ts';
export type { IFeature } from './feature.ts';
export type { IAccessHook, IChallenge, IHub, IMailer, IMailKind } from './hub.ts';
export { AppendQueue } from './log/append-queue.ts';
export { anonymizeAuthor, countAuthored } from './log/authorship.ts';
export { eraseMessage, listErasedIds } from './log/erasure.ts';
export { readNextEvents, readPage, readSharedMessages, selectEvents } from './log/reads.ts';
export { findEvent, type INewEvent, requireRevision, SessionLog, writeSession } from './log/session-log.ts';
export { insertSession, removeSession, selectSessions, sessionIdsOf, updateSession } from './log/sessions.ts';
export { changeAccess } from './permissions/change-access.ts';
export {
  deleteMember,
  findProjectName,
  insertMember,
  insertProject,
  membersOf,
  projectsOf,
  projectsOwnedBy,
  removeProject,
  requireProject,
  requireRole,
  updateProjectTitle,
  updateRole,
} from './permissions/projects.ts';
export {
  findReaderNames,
  findReaders,
  readableSessions,
  requireSession,
  saveVisibility,
  selectReaders,
  visibilityRevisions,
} from './permissions/readers.ts';
export { canSee, canWrite, controlsVisibility, type IReader, requireWriter } from './permissions/rules.ts';
export { requireQuota } from './quota.ts';
export { Peer } from './realtime/peer.ts';
export { Room } from './realtime/room.ts';
export { type ITicket, issueTicket, takeTicket } from './realtime/tickets.ts';
export { findReceipt, keyConflict, keyedWriteOf, saveReceipt } from './receipts.ts';
