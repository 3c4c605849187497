// Rewords an error for the page. The controller words its advice for a terminal or a program, with flags and fields that a page lacks.

/** What stands for each flag here, where the page has a control for it. */
const REWORDINGS: [RegExp, string][] = [
  [/allow it with --with-mine/, 'check "Also publish my unpushed commits"'],
  [/merge with --squash/, 'check "Squash into one commit"'],
  [/With --resolve the agent resolves that.*?\./, 'Have the agent resolve that, with the choice above.'],
  [/Switch to that, or merge with --into \S+\./, 'Switch the project to that branch first.'],
  [/, or use queue for input/, ''],
  [/ Wait for its receipt\./, ' Try again in a moment.'],
  [
    / The details are at the end of the conversation, which "[^"]*" prints\./,
    ' The details are at the end of the conversation.',
  ],
  [/ To retry, send a new input\./, ''],
  [/ in this state root\./, ' in this project.'],
  [
    /^The workspace (.*) resolves outside the allowed roots \((.*)\)\..*/,
    '$1 is outside this project, which is in $2.',
  ],
  [/ What the agent wrote is in the receipt of action \S+\./, ' What the agent wrote is in its thread.'],
  [/^The gateway did not answer\./, 'The connection is down.'],
  [/^No controller is running for .*/, "This project's controller has stopped."],
];
/** A whole command line is still good advice, since it can be typed as it stands. */
const COMMAND_LINE = /"(?:jg-agent-hq|git|gh|claude|codex) [^"]*"/g;
const FLAG = /(?<![\w-])--[a-z]/;
/** The names that the page's forms have for the fields of a request. */
const FIELDS: Record<string, string> = {
  concurrency: 'Jobs at once',
  workspaceRoot: 'Folder',
  directory: 'Folder',
  allow: 'Allow',
  deny: 'Deny',
};

function hasBareFlag(text: string): boolean {
  return FLAG.test(text.replace(COMMAND_LINE, ''));
}

/** Turns `work.agents: Too small: expected array to have >=2 items` and the like into a sentence about a field. */
function describeIssue(issue: string): string {
  const [, path, problem] = /^([\w.[\]]+): (.*?)\.?$/s.exec(issue.trim()) ?? [];
  if (!path || !problem) return issue;
  const key = path.split(/[.[\]]/).findLast((part) => /^[a-z]/i.test(part)) ?? path;
  const field =
    FIELDS[key] ??
    key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace(/^./, (letter) => letter.toUpperCase());
  const plain = problem
    .replace(
      /^Too (small|big): expected \w+ to (?:have|be) [<>]=?(\d+)(?: items)?/,
      (_all, size, count) => `needs at ${size === 'small' ? 'least' : 'most'} ${count}`,
    )
    .replace(/^Invalid input: expected (?:number|int).*/, 'needs a whole number')
    .replace(/^Invalid input: expected .*/, 'is missing, or is not valid')
    .replace(/^Expected (a name of )?/, 'needs ');
  return `${field}${plain === problem ? ':' : ''} ${plain}.`;
}

export function inPageWords(message: string): string {
  const [, issues] = /^Invalid [\w' ]+\. (.*)$/s.exec(message) ?? [];
  if (issues)
    return issues
      .split(/; (?=[\w.[\]]+: )/)
      .map(describeIssue)
      .join(' ');
  const reworded = REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
  // What a command has printed follows on lines of its own, and stays as it is.
  const [, own = '', quoted = ''] = /^(.*)([\s\S]*)$/.exec(reworded) ?? [];
  const [first = '', ...advice] = own
    .split(/(?<=\.) (?=[A-Z])/)
    .map((sentence) => sentence.replace(/, (?:or|so) [^,]*\.$/, (clause) => (hasBareFlag(clause) ? '.' : clause)));
  return [first, ...advice.filter((sentence) => !hasBareFlag(sentence))].join(' ') + quoted;
}
