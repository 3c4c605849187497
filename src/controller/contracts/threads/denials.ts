import { z } from 'zod';
import { httpCommand } from '../declaration.ts';
import { StoredRulesSchema } from './settings.ts';

/** A tool call that a turn was not allowed to run. */
export const DenialSchema = z.object({
  /** The agent's own text for the call, such as the command. Show it as text. */
  title: z.string(),
  /** Who denied the call. `cli` is the agent's own program, by its permission mode or its settings. `unmatched` is for a request that no rule allowed, where nobody was to be asked. */
  by: z.enum(['rule', 'person', 'cli', 'unmatched']),
  rule: z.string().nullable(),
});
export type IDenial = z.infer<typeof DenialSchema>;

export const DENIAL_COMMANDS = {
  'denial-lift': httpCommand(
    "Lift one of the controller's denials, which otherwise outlast every restart",
    { rule: z.string().trim().min(1).describe('The rule, as status shows it') },
    StoredRulesSchema,
  ),
};
