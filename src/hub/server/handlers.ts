import { HubError } from '../../contracts/hub/errors.ts';
import type { IHubRouteName } from '../../contracts/hub/routes.ts';
import * as devices from '../accounts/devices.ts';
import * as emailCodes from '../accounts/email-codes.ts';
import * as links from '../accounts/links.ts';
import * as signIn from '../accounts/sign-in.ts';
import * as users from '../accounts/users.ts';
import * as localTurns from '../agents/local-turns.ts';
import * as requests from '../agents/requests.ts';
import * as runtimes from '../agents/runtimes.ts';
import type { IAnswer, ICall } from '../call.ts';
import { append } from '../log/append-queue.ts';
import { deleteMessage } from '../log/erasure.ts';
import { listMentions } from '../log/mentions.ts';
import * as reads from '../log/reads.ts';
import * as invitations from '../projects/invitations.ts';
import * as members from '../projects/members.ts';
import * as projects from '../projects/projects.ts';
import * as sessions from '../projects/sessions.ts';
import * as visibility from '../projects/visibility.ts';
import { createTicket } from '../realtime/tickets.ts';

async function live(): IAnswer<'live'> {
  return { status: 'ok' };
}

async function ready({ hub }: ICall<'ready'>): IAnswer<'ready'> {
  if (!(await hub.store.isAnswering())) throw new HubError('unavailable', 'The database does not answer.');
  return { status: 'ok' };
}

/** A handler is the exported function that has its route's name. */
export const HANDLERS: { [Name in IHubRouteName]: (call: ICall<Name>) => IAnswer<Name> } = {
  ...{ live, ready, append, deleteMessage, listMentions, createTicket },
  ...{ ...devices, ...emailCodes, ...links, ...signIn, ...users },
  ...{ ...projects, ...members, ...invitations, ...sessions, ...visibility },
  ...{ ...reads, ...runtimes, ...requests, ...localTurns },
};
