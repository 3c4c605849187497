import { realpathSync, statSync } from 'node:fs';
import { z } from 'zod';
import { invalidRequest } from '../../shared/base/errors.ts';
import { parseInput } from '../../shared/base/parse.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { type ISqliteDriver, SQLITE_DRIVERS } from '../../shared/node/sqlite.ts';
import type { IHqResult } from '../contracts/commands.ts';
import { AbsolutePathSchema, ProviderIdSchema } from '../contracts/primitives.ts';
import { type IRules, RulesSchema } from '../contracts/threads/settings.ts';
import type { IBuiltInProviderOptions } from '../providers/built-in.ts';
import type { IAgentProviderFactory } from '../providers/port.ts';
import type { IClock } from '../system/clock.ts';

export interface IAgentHqOptions extends IBuiltInProviderOptions {
  /** An absolute path. The directory is created, private, when it does not exist. */
  stateRoot: string;
  /** Existing directories. A thread's workspace must resolve inside one of them. */
  allowedRoots: readonly string[];
  /** An existing directory, for the lock that plans are written under. The state root unless set. */
  coordinationRoot?: string | undefined;
  /** Approval rules for every thread. */
  rules?: IRules | undefined;
  /** Whether agents get the `hq_` tools, with which they delegate to each other. True unless set. */
  agentTools?: boolean | undefined;
  /** Providers besides the built-in ones. */
  providerFactories?: readonly IAgentProviderFactory[] | undefined;
  /**
   * Asked when an earlier controller left its owner record behind, and must return true only with proof that its
   * processes are gone. Pass the exported `isPreviousRuntimeStopped`. Without a check, such a state root is refused.
   */
  isPreviousRuntimeStopped?: ((stateRoot: string) => boolean | Promise<boolean>) | undefined;
  /** The environment of every agent, whoever opens its thread. Unless set, a thread gets its local client's, or else this process's. */
  env?: IEnvironment | undefined;
  /** How long a provider has to confirm a request before the action becomes uncertain. 30,000 unless set. */
  providerTimeoutMs?: number | undefined;
  /** The SQLite library with which this process opens `hq.storage`, if it does. The controller must use the same. */
  sqliteDriver?: ISqliteDriver | undefined;
  /** How many events the journal keeps, within their seven days. 200,000 unless set. */
  journalEventLimit?: number | undefined;
  /** Answers `http-open`, and so `jg-agent-hq ui`, for a host that serves the dashboard itself. */
  openHttp?: ((port: number | undefined) => Promise<IHqResult<'http-open'>>) | undefined;
  /** The providers that keep a process started in advance, so that a new thread need not wait for one to start. */
  warm?: readonly string[] | undefined;
  /** Stop after this long with no work and no client. Never, unless set. */
  idleExitMs?: number | undefined;
  /** The time by which jobs, quotas and schedules go, for a test. The system's unless set. */
  clock?: IClock | undefined;
}

const callback = z.custom((value: unknown) => typeof value === 'function', 'Expected a function');
const duration = z
  .number()
  .positive()
  .max(2 ** 31 - 1)
  .optional();
const factoryId = z
  .string()
  .refine((id: string) => ProviderIdSchema.safeParse(id).data === id, 'Expected a lowercase provider ID');

const word = z.string().refine((text: string): boolean => !text.includes('\0'), 'Expected text without NUL');
export const AcpAgentSchema = z.strictObject({
  command: word.min(1),
  args: z.array(word).optional(),
  env: z.record(word, word).optional(),
  authMethod: word.min(1).optional(),
});

const OptionsSchema = z.strictObject({
  stateRoot: AbsolutePathSchema,
  allowedRoots: z.array(AbsolutePathSchema).min(1),
  coordinationRoot: AbsolutePathSchema.optional(),
  providerFactories: z
    .array(z.object({ id: factoryId, create: callback }))
    .max(30)
    .optional(),
  isPreviousRuntimeStopped: callback.optional(),
  openHttp: callback.optional(),
  env: z.custom((value: unknown) => typeof value === 'object' && value !== null, 'Expected an object').optional(),
  acpAgents: z.record(factoryId, AcpAgentSchema).optional(),
  claudePath: z.string().min(1).optional(),
  codexPath: z.string().min(1).optional(),
  codexTransport: z.enum(['stdio', 'daemon']).optional(),
  providerTimeoutMs: duration,
  idleExitMs: duration,
  clock: z.object({ now: callback, until: callback }).optional(),
  warm: z.array(ProviderIdSchema).optional(),
  claudeParkAfterMs: duration,
  claudeAdditionalDirectories: z.array(AbsolutePathSchema).optional(),
  codexExtraSkillRoots: z.array(AbsolutePathSchema).optional(),
  rules: RulesSchema.optional(),
  sqliteDriver: z.enum(SQLITE_DRIVERS).optional(),
  journalEventLimit: z.int().min(1).optional(),
  agentTools: z.boolean().optional(),
} satisfies Record<keyof IAgentHqOptions, z.ZodType>);

function canonicalRoot(path: string): string {
  try {
    if (statSync(path).isDirectory()) return realpathSync(path);
  } catch {
    // The path cannot be resolved, which the error below reports.
  }
  throw invalidRequest(`${path} is not an existing directory.`);
}

function canonicalRoots(paths: readonly string[] = []): string[] {
  return [...new Set(paths.map(canonicalRoot))];
}

/** Returns the options with canonical directories and rules. */
export function checkOptions(options: IAgentHqOptions): IAgentHqOptions {
  const { rules, warm } = parseInput(OptionsSchema, options, 'controller options');
  return {
    ...options,
    rules,
    warm,
    coordinationRoot: options.coordinationRoot && canonicalRoot(options.coordinationRoot),
    allowedRoots: canonicalRoots(options.allowedRoots),
    claudeAdditionalDirectories: canonicalRoots(options.claudeAdditionalDirectories),
    codexExtraSkillRoots: canonicalRoots(options.codexExtraSkillRoots),
  };
}
