// A user's projects together: the registry that knows them, and the inbox of each.

export { readInboxes, readProjectInbox } from './inboxes.ts';
export { addProject, removeProject } from './membership.ts';
export {
  locateProject,
  missingFolderOf,
  notAnswering,
  processStateOf,
  requesterOf,
  startProject,
  wakeToRead,
} from './reach.ts';
export {
  findProjectNamed,
  listProjects,
  listUnregistered,
  projectIdOf,
  registerProject,
  requireProjectNamed,
} from './registry.ts';
export { recordVariables } from './variables.ts';
export { ProjectsWatch } from './watch.ts';
