import { z } from 'zod';

/** What an action would do to a session. `open` adopts or resumes it, and `recover` may also take up a running turn. */
export type ISessionUse = 'input' | 'open' | 'recover';

/** How the controller checks an action before it records it. */
export interface IActionTraits {
  /**
   * What must be available for the action to be accepted.
   * - `nothing`: it is only recorded, or must work whatever state the provider is in.
   * - `files`: it works on the thread's files, and never reaches the provider.
   * - `provider`: every provider supports it, unless its description says otherwise.
   * - `capability`: only a provider whose description lists it supports it.
   */
  needs: 'nothing' | 'files' | 'provider' | 'capability';
  /** Set when the action drives the session, and so is refused while a terminal has that session. */
  sessionUse?: ISessionUse;
  /** Whether an agent's process may send the action to a thread that it opened. Otherwise only a person may. */
  isOpenToAgents?: boolean;
}

const TRAITS = new Map<string, IActionTraits>();

/** Declares a kind of action, and returns the schema of its command. */
export function action<Kind extends string, Fields extends z.ZodRawShape>(
  kind: Kind,
  { summary, fields, ...traits }: { summary: string; fields: Fields } & IActionTraits,
): z.ZodObject<{ kind: z.ZodLiteral<Kind> } & Fields, z.core.$strict> {
  TRAITS.set(kind, traits);
  return z.strictObject({ kind: z.literal(kind), ...fields }).describe(summary);
}

/** The traits of a kind of action. Undefined for any other name, such as that of a read. */
export function traitsOf(kind: string): IActionTraits | undefined {
  return TRAITS.get(kind);
}
