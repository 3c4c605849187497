import { HubError } from '../contracts/errors.ts';
import type { IHubRouteName } from '../contracts/routes.ts';
import type { IAnswer, ICall } from '../core/call.ts';
import { append } from '../core/log/append-queue.ts';
import * as reads from '../core/log/reads.ts';
import { createTicket } from '../core/realtime/tickets.ts';
import * as devices from '../features/accounts/devices.ts';
import * as emailCodes from '../features/accounts/email-codes.ts';
import * as links from '../features/accounts/links.ts';
import * as signIn from '../features/accounts/sign-in.ts';
import * as users from '../features/accounts/users.ts';
import * as localTurns from '../features/agents/local-turns.ts';
import * as requests from '../features/agents/requests.ts';
import * as runtimes from '../features/agents/runtimes.ts';
import { deleteMessage } from '../features/conversations/deletion.ts';
import { listMentions } from '../features/conversations/mentions.ts';
import * as sessions from '../features/conversations/sessions.ts';
import * as visibility from '../features/conversations/visibility.ts';
import * as invitations from '../features/projects/invitations.ts';
import * as members from '../features/projects/members.ts';
import * as projects from '../features/projects/projects.ts';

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
