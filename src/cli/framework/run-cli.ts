// Runs one command line: finds its command, parses it, runs it, and turns any error into output and an exit status.

import { isInDoubt } from '../../controller/contracts/doubt.ts';
import { toHqError } from '../../shared/base/errors.ts';
import { VERSION } from '../../shared/node/build.ts';
import type { ICommand, IInvocation, IProgram } from './command.ts';
import { EXIT } from './exit-status.ts';
import { printError, printText } from './output.ts';
import { parseInvocation, UsageError } from './parse.ts';
import { refusingLateInput } from './prompt-text.ts';
import { withDoubt } from './sent.ts';
import { withinTimeLimit } from './time-limit.ts';
import { findCommand, findTopic } from './tree.ts';

const HELP_FLAGS = ['--help', '-h'];

/** The words before any `--`, which are the only ones that can be flags. */
function beforeDashes(words: readonly string[]): readonly string[] {
  return words.includes('--') ? words.slice(0, words.indexOf('--')) : words;
}

function mayConcernOtherProjects(
  command: ICommand,
  { project, values }: IInvocation<Record<string, unknown>>,
): boolean {
  const hasSlash = Object.keys(command.args).some(
    (key) => command.args[key]?.completes === 'thread' && String(values[key]).includes('/'),
  );
  return project !== undefined || hasSlash || Boolean(command.findsIdsAnywhere ?? command.listsWork);
}

async function dispatch(program: IProgram, words: readonly string[]): Promise<number | undefined> {
  const [first, second] = words;
  if (first === '--version' || first === '-v' || first === 'version') return printText(`${VERSION}\n`);
  if (first === undefined || first === 'help' || HELP_FLAGS.includes(first))
    return printText((await import('./help.ts')).renderHelp(program, words.slice(1)));

  const found = findCommand(program, words);
  const isTopicAlone = second === undefined || second === 'help' || (!found && second.startsWith('-'));
  if (isTopicAlone && findTopic(program, first))
    return printText((await import('./help.ts')).renderHelp(program, [first]));
  if (!found) throw (await import('./suggest.ts')).unknownCommandError(program, words);
  if (beforeDashes(found.rest).some((word) => HELP_FLAGS.includes(word)))
    return printText((await import('./help.ts')).renderCommandHelp(program, found));

  try {
    const invocation = parseInvocation(program, found, found.rest);
    const run = await found.command.load();
    const runAt = (placed: typeof invocation): Promise<number | undefined> => refusingLateInput(() => run(placed));
    return await withinTimeLimit(invocation, async () =>
      mayConcernOtherProjects(found.command, invocation)
        ? (await import('./other-projects.ts')).runInItsProject(found.command, invocation, runAt)
        : runAt(invocation),
    );
  } catch (error) {
    throw error instanceof UsageError ? (await import('./suggest.ts')).explainUsageError(program, found, error) : error;
  }
}

/** Runs a command line and returns its exit status. It never rejects. */
export async function runCli(program: IProgram, words: readonly string[]): Promise<number> {
  try {
    return (await dispatch(program, words)) ?? 0;
  } catch (error) {
    const systemMessage = error instanceof Error && 'syscall' in error ? error.message : undefined;
    const message = systemMessage ?? `${program.name} failed unexpectedly: ${String(error)}`;
    const failure = toHqError(withDoubt(toHqError(error, 'JG_AGENT_HQ_INTERNAL', message)));
    printError(failure.toJSON(), beforeDashes(words).includes('--json'));
    return isInDoubt(failure) ? EXIT.uncertain : EXIT.failed;
  }
}
