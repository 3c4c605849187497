// The projects feature: projects, their members and roles, invitations and the audit log. It owns the tables
// invitations and project_audit.

import type { IFeature } from '../../core/index.ts';
import * as audit from './audit.ts';
import * as invitations from './invitations.ts';
import * as members from './members.ts';
import * as projectHandlers from './projects.ts';

export const projects: IFeature<'projects'> = {
  handlers: { ...audit, ...invitations, ...members, ...projectHandlers },
  expiringTables: ['invitations'],
};

export { anonymizeAudit } from './audit.ts';
