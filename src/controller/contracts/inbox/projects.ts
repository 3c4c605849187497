// A user's projects, as the registry and the dashboard describe them.

import type { IInbox } from './inbox.ts';

/** A project whose controller has run. */
export interface IProject {
  id: string;
  /** Its folder's name, in lower case and with hyphens for spaces. No two projects have the same. */
  name: string;
  /** Its folder, which is the first of `allowedRoots`. */
  root: string;
  allowedRoots: string[];
  stateRoot: string;
}

/** A project with its inbox. Unless its controller is `running`, that is what the controller last recorded. */
export interface IProjectInbox {
  project: IProject;
  state: 'running' | 'stopped' | 'not-answering';
  inbox: IInbox;
}
