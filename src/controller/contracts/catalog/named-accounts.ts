// The requests for named accounts, each of which has its own sign-ins, history and quota.

import { z } from 'zod';
import { httpCommand } from '../declaration.ts';
import { AccountNameSchema } from '../primitives.ts';

export const NamedAccountSchema = z.object({
  name: z.string(),
  /** Each CLI's home folder, with the variable that points the CLI at it. */
  homes: z.array(z.object({ provider: z.string(), variable: z.string(), path: z.string() })),
});
export type INamedAccount = z.infer<typeof NamedAccountSchema>;

const name = AccountNameSchema.describe('The name of an account');

export const NAMED_ACCOUNT_COMMANDS = {
  accounts: httpCommand('List the named accounts', {}, z.object({ data: z.array(NamedAccountSchema) })),
  'account-add': httpCommand(
    'Make an account with an empty home for each CLI, unless it exists',
    { name },
    NamedAccountSchema,
  ),
  'account-remove': httpCommand(
    "Delete an account's sign-ins, settings and conversations",
    { name, force: z.boolean().optional().describe('Even if it has conversations') },
    NamedAccountSchema,
  ),
};
