// How a command is declared. Parsing, help, completions and the reference page are all derived from these declarations.

import type { ILocation } from '../../controller/client/location.ts';

/** The kinds of value that the shell can complete. */
export type ICompletion = 'thread' | 'provider';

/** A flag. Its key is in camel case, and it is typed in kebab case: `dryRun` is `--dry-run`. */
export interface IFlag {
  /** A number is never negative. */
  type: 'string' | 'number' | 'integer' | 'boolean';
  description: string;
  /** What help shows in place of the value, such as `dir`. */
  valueHint?: string;
  /** The only values that are accepted, in any letter case. */
  choices?: readonly string[];
  minimum?: number;
  isRequired?: boolean;
  isRepeatable?: boolean;
  /** Lets a repeatable flag also take several values at once, as in `--effect read,write`. */
  isCommaSeparated?: boolean;
  /** Marks the number of seconds after which the whole command ends with status 4. */
  isTimeLimit?: boolean;
  /** A letter, for a form such as `-y`. */
  short?: string;
  /** Flags that people try when they mean this one. They are refused, and this one is suggested. */
  suggestFor?: readonly string[];
  completes?: ICompletion;
}

/** A positional argument. If a flag has the same key, the two are alternative ways to give one value. */
export interface IArgument {
  /** What help and errors call it, such as `THREAD`. */
  name: string;
  description: string;
  choices?: readonly string[];
  isRequired?: boolean;
  /** Takes all the remaining words. */
  isRest?: boolean;
  completes?: ICompletion;
}

export type IFlags = Readonly<Record<string, IFlag>>;
export type IArgumentSet = Readonly<Record<string, IArgument>>;

type IText<Declared> = Declared extends { choices: readonly (infer Choice)[] } ? Choice : string;

type IValue<Declared> = Declared extends { type: 'boolean' }
  ? boolean
  : Declared extends { isRepeatable: true } | { isRest: true }
    ? IText<Declared>[]
    :
        | (Declared extends { type: 'number' | 'integer' } ? number : IText<Declared>)
        | (Declared extends { isRequired: true } ? never : undefined);

/** The parsed values of a set of flags or arguments. An absent switch is false, and an absent list is empty. */
export type IValues<Declared> = { [Key in keyof Declared]: IValue<Declared[Key]> };

/** The flags that every command accepts. */
export const COMMON_FLAGS = {
  project: {
    type: 'string',
    valueHint: 'name',
    description: 'Act in this project, from any folder. "project list" has the names',
  },
  stateRoot: {
    type: 'string',
    valueHint: 'dir',
    description: "The controller's private folder, if not the project's own",
  },
  workspaceRoot: {
    type: 'string',
    valueHint: 'dir',
    description: 'Where agents work, if not the project',
    suggestFor: ['cwd', 'dir', 'directory', 'repo'],
  },
  json: { type: 'boolean', description: 'Print JSON on a terminal too', suggestFor: ['format', 'output'] },
} as const satisfies IFlags;

/** One command line, after it has been checked against its command's declaration. */
export interface IInvocation<Values = unknown> {
  /** The command's declared name, however it was spelled. */
  name: string;
  values: Values;
  /** Whether `--json` was given. `wantsJson` also takes a pipe into account. */
  isJson: boolean;
  /** `--state-root` and `--workspace-root` as they were typed. */
  roots: { stateRoot: string | undefined; workspaceRoot: string | undefined };
  /** Finds the project and its state root. */
  location(): ILocation;
  /** `--project` as it was typed. */
  project: string | undefined;
  /** How many arguments came before `--`. Undefined if there was no `--`. */
  countBeforeDashes: number | undefined;
  /** The value of the command's `isTimeLimit` flag. */
  timeLimitMs: number | undefined;
  /** The whole command tree, for the commands that describe it. */
  program: IProgram;
}

/** Carries out a command. It resolves to the exit status, or to undefined for 0. */
export type IRunner<Values> = (invocation: IInvocation<Values>) => Promise<number | undefined>;

interface IDescription {
  /** The command's line in lists of commands. It starts with a verb and has no full stop. */
  summary: string;
  /** Sentences that only the command's own help shows. */
  details?: string;
  /** Command lines without the program's name. A test parses each one. */
  examples: readonly [string, ...string[]];
  /** Whether the first page of help lists the command. */
  isFeatured?: boolean;
  /** Words that people try when they mean this command. They are refused, and this command is suggested. */
  suggestFor?: readonly string[];
  /** The common flags that have an effect on this command, and so appear in its help. All of them unless set. */
  commonFlags?: readonly (keyof typeof COMMON_FLAGS)[];
  /** Whether its first argument may be an ID from any project. */
  findsIdsAnywhere?: boolean;
  /** Whether it lists work, and so says outside a repository that something waits elsewhere. */
  listsWork?: boolean;
}

interface IDeclaration<Args, Flags> extends IDescription {
  /** The positional arguments, in the order in which they are typed. */
  args?: Args;
  flags?: Flags;
  /** Imports the implementation, so that a start loads only the one command that runs. */
  load(): Promise<IRunner<NoInfer<IValues<Args> & IValues<Flags>>>>;
}

/** A command of any shape, as the tree holds it. */
export interface ICommand extends IDescription {
  args: IArgumentSet;
  flags: IFlags;
  load(): Promise<IRunner<Record<string, unknown>>>;
}

/** A group of commands with its own page of help. */
export interface ITopic {
  name: string;
  summary: string;
  /** Sentences for the end of the topic's help page. */
  details?: string;
  /** The topic's commands by name, in the order in which help lists them. */
  commands: Readonly<Record<string, ICommand>>;
}

/** The command tree. */
export interface IProgram {
  name: string;
  summary: string;
  topics: readonly ITopic[];
}

type INone = Record<never, never>;

/**
 * Declares a command. The runner that `load` gives states which values it reads, and it is a type error if the
 * arguments and flags here do not supply them.
 *
 * @example
 * const greet = defineCommand({
 *   summary: 'Greet a thread',
 *   examples: ['greet build --loudly'],
 *   args: { thread: THREAD },
 *   flags: { loudly: { type: 'boolean', description: 'Use capital letters' } },
 *   // greet.ts has: greet(invocation: IInvocation<{ thread: string; loudly: boolean }>)
 *   load: async () => (await import('./greet.ts')).greet,
 * });
 */
export function defineCommand<const Args extends IArgumentSet = INone, const Flags extends IFlags = INone>(
  declaration: IDeclaration<Args, Flags>,
): ICommand {
  return { args: {}, flags: {}, ...declaration } as ICommand;
}

/** How a flag's key is typed on the command line, without its dashes. */
export function flagName(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** A command's own flags, followed by the common ones that it does not redeclare. */
export function allFlags({ flags }: ICommand): IFlags {
  const common = Object.entries(COMMON_FLAGS).filter(([key]) => !(key in flags));
  return { ...flags, ...Object.fromEntries(common) };
}
