import { isInDoubt } from '../../controller/contracts/doubt.ts';
import { invalidRequest, toHqError } from '../../shared/base/errors.ts';
import { VERSION } from '../../shared/node/build.ts';
import { CLI_COMMANDS } from '../commands/index.ts';
import { Invocation } from './command.ts';
import { printError, printText } from './output.ts';
import { UNCERTAIN_STATUS, withDoubt } from './sent.ts';

/** The commands for tasks, plans, snapshots, worktrees and the hub have two words. The first alone asks for help. */
function joinCommand(words: string[]): string[] {
  const [first, second, ...rest] = words;
  if (first === 'help') return [first, ...joinCommand(words.slice(1))];
  if (!['task', 'plan', 'snapshot', 'worktree', 'hub'].includes(first ?? '')) return words;
  return second === undefined || second.startsWith('-') ? ['help', first ?? ''] : [`${first} ${second}`, ...rest];
}

/** Runs a command line and returns its exit status. */
export async function runCli(words: string[]): Promise<number> {
  const [given, ...args] = joinCommand(words);
  const name = given === 'subscribe' ? 'watch' : given;
  const flags = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  try {
    if (name === '--version' || name === '-v') return printText(`${VERSION}\n`) ?? 0;
    const isGeneralHelp = name === undefined || ['help', '--help', '-h'].includes(name);
    const subject = isGeneralHelp ? args[0] : name;
    const command = subject !== undefined && Object.hasOwn(CLI_COMMANDS, subject) ? CLI_COMMANDS[subject] : undefined;
    if (!command && !isGeneralHelp) {
      const problem = name.startsWith('-')
        ? 'The command comes first, before any flag'
        : `There is no command "${name}"`;
      throw invalidRequest(`${problem}. See "jg-agent-hq --help".`);
    }
    if (!command || isGeneralHelp || flags.includes('--help') || flags.includes('-h')) {
      return printText(await (await import('./help.ts')).renderHelp(subject, command)) ?? 0;
    }
    const invocation = new Invocation(name, command, args);
    return (await (await command.load())(invocation)) ?? 0;
  } catch (error) {
    const systemMessage = error instanceof Error && 'syscall' in error ? error.message : undefined;
    const message = systemMessage ?? `jg-agent-hq failed unexpectedly: ${String(error)}`;
    const failure = toHqError(withDoubt(toHqError(error, 'JG_AGENT_HQ_INTERNAL', message)));
    printError(failure.toJSON(), flags.includes('--json'));
    return isInDoubt(failure) ? UNCERTAIN_STATUS : 1;
  }
}
