// The rights that the command line of `mcp serve` gives to its threads, and how a thread can exceed them.

import { z } from 'zod';
import { parseInput } from '../../shared/base/parse.ts';
import type { IEffectiveSettings } from '../contracts/catalog/catalog.ts';
import { ProviderIdSchema } from '../contracts/primitives.ts';
import { RulesSchema, SessionSettingsSchema } from '../contracts/threads/settings.ts';
import type { IManagedThread } from '../contracts/threads/threads.ts';
import { WorktreeOptionSchema } from '../contracts/worktrees/worktrees.ts';

const GrantSchema = z.strictObject({
  provider: ProviderIdSchema.optional(),
  settings: SessionSettingsSchema.optional(),
  rules: RulesSchema.optional(),
  worktree: WorktreeOptionSchema.optional(),
  checkpoints: z.boolean().optional(),
});

/** The fields of `thread-create` that every thread of one server gets. No tool argument can change any of them. */
export type IGrant = z.infer<typeof GrantSchema>;

/** The settings that decide what an agent may do without asking. */
const MODES = ['permissionMode', 'sandbox', 'nativeAgent'] as const;
type IMode = (typeof MODES)[number];

/** One spelling for each mode. Claude Code takes `manual`, and reports it as `default`. */
function spellMode(value: string | undefined): string | null {
  return value?.toLowerCase().replace(/^manual$/, 'default') ?? null;
}

/** Checks a grant, and gives its rules in the spelling in which a thread's record has them. */
export function parseGrant(given: IGrant): IGrant {
  return parseInput(GrantSchema, given, 'flags');
}

/** A text that is the same for two grants exactly when they set the same modes. */
export function describeModes({ settings }: IGrant): string {
  return JSON.stringify(MODES.map((name) => spellMode(settings?.[name])));
}

/** How a thread's worktree, setup or rules exceed the grant, to follow "it". Undefined if they do not. */
export function findWiderRight({ rules, worktree }: IGrant, thread: IManagedThread): string | undefined {
  if (worktree && !thread.worktree) return 'works outside a worktree';
  if ([thread.envNames, thread.mcpServerNames, thread.toolNames].some((names) => names.length > 0))
    return 'has variables, MCP servers or tools of its own';
  const allowance = thread.rules.allow?.find((rule) => !rules?.allow?.includes(rule));
  if (allowance) return `allows "${allowance}"`;
  const denial = rules?.deny?.find((rule) => !thread.rules.deny?.includes(rule));
  return denial && `does not deny "${denial}"`;
}

/**
 * The modes of a thread that are no longer the grant's. A change to plan mode does not count, since an agent may enter
 * it by itself and it adds no right.
 */
export function findChangedModes({ settings: granted }: IGrant, { settings }: IManagedThread): IMode[] {
  return MODES.filter(
    (name) =>
      spellMode(settings[name]) !== spellMode(granted?.[name]) &&
      !(name === 'permissionMode' && settings[name] === 'plan'),
  );
}

/** Whether a changed mode is only the CLI's default made explicit, as it is after an agent has left plan mode. */
export function isDefaultMode(
  name: IMode,
  grant: IGrant,
  thread: IManagedThread,
  defaults: IEffectiveSettings,
): boolean {
  return grant.settings?.[name] === undefined && thread.settings[name] === defaults[name];
}
