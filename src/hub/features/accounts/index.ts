// The accounts feature: signing up and in, passwords, devices, pairing, and the operator's commands for accounts. It
// owns the tables account_links, device_grants, email_codes and rate_counters.

import type { IFeature } from '../../core/index.ts';
import * as devices from './devices.ts';
import * as emailCodes from './email-codes.ts';
import * as links from './links.ts';
import * as pairing from './pairing.ts';
import * as signIn from './sign-in.ts';
import * as users from './users.ts';

export const accounts: IFeature<'accounts'> = {
  handlers: { ...devices, ...emailCodes, ...links, ...pairing, ...signIn, ...users },
  expiringTables: ['device_grants', 'account_links', 'email_codes', 'rate_counters'],
};

export { CHALLENGE_ORIGIN } from './challenge.ts';
export { connectMail } from './mail.ts';
export { addAccount, createSetupLink, listAccounts, resetAccount } from './operator.ts';
