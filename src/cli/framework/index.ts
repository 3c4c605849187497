// The command-line framework: how a command is declared and parsed, how it prints, and how it keeps `--timeout`.
// It knows no particular command. Every start loads this file, so help and suggestions are imported only on use.
export {
  defineCommand,
  flagName,
  type IArgument,
  type IArgumentSet,
  type ICommand,
  type ICompletion,
  type IFlag,
  type IFlags,
  type IInvocation,
  type IProgram,
  type IRunner,
  type ITopic,
  type IValues,
} from './command.ts';
export { completeLine, type ICandidate } from './complete.ts';
export { EXIT } from './exit-status.ts';
export { isAboveProjects } from './other-projects.ts';
export {
  printEnvelope,
  printError,
  printJson,
  printNote,
  printResult,
  printStream,
  printText,
  printWarning,
  wantsJson,
} from './output.ts';
export { UsageError } from './parse.ts';
export { oneLine, plain } from './plain.ts';
export { readPrompt } from './prompt-text.ts';
export { runCli } from './run-cli.ts';
export { hasNotRun, isWaitingForPlace, mayHaveRun, SENT_OBSERVER, whenWaitingForPlace, withDoubt } from './sent.ts';
export { readStdin } from './stdin.ts';
export { STOP_SIGNALS, untilStopped } from './stop-signals.ts';
export { MIN_START_MS, TimeUp, timeLeftMs, whenCutOff } from './time-limit.ts';
