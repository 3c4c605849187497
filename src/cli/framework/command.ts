import { parseArgs } from 'node:util';
import { type ILocation, locate } from '../../controller/client/location.ts';
import { invalidRequest } from '../../shared/base/errors.ts';

export interface IFlag {
  type: 'string' | 'number' | 'boolean';
  description: string;
  valueHint?: string;
  isRequired?: boolean;
  isRepeatable?: boolean;
}

export interface IPositional {
  name: string;
  description: string;
  isRequired?: boolean;
  /** Takes all the remaining words. */
  isRest?: boolean;
}

/** Resolves to the exit status, or to nothing for 0. */
export type IRunner = (invocation: Invocation) => Promise<number | undefined>;

export interface ICliCommand {
  summary: string;
  positionals?: IPositional[];
  flags?: Record<string, IFlag>;
  /** Loaded on use: start-up time goes to the one command that runs. */
  load(): Promise<IRunner>;
}

export const COMMON_FLAGS: Record<string, IFlag> = {
  'state-root': {
    type: 'string',
    valueHint: 'dir',
    description: "The controller's private folder, if not the project's own",
  },
  'workspace-root': { type: 'string', valueHint: 'dir', description: 'Where agents work, if not the project' },
  json: { type: 'boolean', description: 'Print JSON on a terminal too' },
};

/** One command line, checked against its command's declaration. */
export class Invocation {
  readonly name: string;
  readonly positionals: string[];
  /** How many of those came before `--`. Undefined without one. */
  readonly countBeforeDashes: number | undefined;
  readonly startedAt: number = performance.now();
  readonly #values: Record<string, (string | boolean)[] | undefined>;

  constructor(name: string, { positionals = [], flags }: ICliCommand, args: string[]) {
    const all = { ...COMMON_FLAGS, ...flags };
    const fail = (problem: string): never => {
      throw invalidRequest(`${problem}. See "jg-agent-hq ${name} --help".`);
    };
    const options = Object.entries(all).map(([flag, { type }]) => [
      flag,
      { type: type === 'boolean' ? type : 'string', multiple: true },
    ]);
    this.name = name;
    try {
      const parsed = parseArgs({ args, options: Object.fromEntries(options), allowPositionals: true, tokens: true });
      const words = parsed.tokens.filter(({ kind }) => kind !== 'option');
      const dashes = words.findIndex(({ kind }) => kind === 'option-terminator');
      this.countBeforeDashes = dashes === -1 ? undefined : dashes;
      this.positionals = parsed.positionals;
      this.#values = parsed.values as Record<string, (string | boolean)[]>;
    } catch (error) {
      const problem = (error as Error).message.split(/\.\s/)[0]?.replace(/\.$/, '') ?? '';
      throw fail(positionals.at(-1)?.isRest ? `${problem}. Put -- before text that starts with a dash` : problem);
    }
    for (const [flag, { type, isRequired, isRepeatable }] of Object.entries(all)) {
      const given = this.#values[flag] ?? [];
      if (isRequired && given.length === 0) fail(`--${flag} is required`);
      if (!isRepeatable && type !== 'boolean' && given.length > 1) fail(`--${flag} is given more than once`);
      if (given.includes('')) fail(`--${flag} is empty`);
      if (type === 'number' && given.some((value) => !/^\s*\d*\.?\d+\s*$/.test(String(value))))
        fail(`--${flag} takes a number, zero or more`);
    }
    const missing = positionals[this.positionals.length];
    if (missing?.isRequired) fail(`${missing.name} is required`);
    if (this.positionals.length > positionals.length && !positionals.at(-1)?.isRest)
      fail('There are too many arguments');
  }

  has(flag: string): boolean {
    return this.#values[flag] !== undefined;
  }

  texts(flag: string): string[] {
    return (this.#values[flag] ?? []).map(String);
  }

  text(flag: string): string | undefined {
    return this.texts(flag)[0];
  }

  number(flag: string): number | undefined {
    return this.has(flag) ? Number(this.text(flag)) : undefined;
  }

  /** A flag given in seconds. */
  milliseconds(flag: string): number | undefined {
    return this.has(flag) ? Number(this.text(flag)) * 1000 : undefined;
  }

  /** A required positional. */
  argument(index: number): string {
    return this.positionals[index] ?? '';
  }

  location(): ILocation {
    return locate({ stateRoot: this.text('state-root'), workspaceRoot: this.text('workspace-root') });
  }
}
