import { requestAgentHq } from '../../../controller/client/request.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { COMMON_FLAGS, type Invocation } from '../../framework/command.ts';
import { printText } from '../../framework/output.ts';
import { CLI_COMMANDS } from '../index.ts';

// Each script only asks this program, so it never goes out of date. With no candidate, the shell offers files.
const SCRIPTS: Record<string, string> = {
  bash: `_jg_agent_hq() {
  local IFS=$'\\n'
  COMPREPLY=($(jg-agent-hq completions bash -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _jg_agent_hq jg-agent-hq
`,
  zsh: `_jg_agent_hq() {
  local -a found
  found=(\${(f)"$(jg-agent-hq completions zsh -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then _describe jg-agent-hq found; else _files; fi
}
compdef _jg_agent_hq jg-agent-hq
`,
  fish: `function __jg_agent_hq
  set -l current (commandline -ct)
  jg-agent-hq completions fish -- (commandline -opc)[2..] "$current" 2>/dev/null; or __fish_complete_path "$current"
end
complete -c jg-agent-hq -f -a '(__jg_agent_hq)'
`,
};
const PROVIDERS = ['claude', 'codex', 'gemini', 'opencode'];
const DESCRIPTION_MARKS: Partial<Record<string, string>> = { zsh: ':', fish: '\t' };

type ICandidate = [word: string, description: string];

function plain(words: readonly string[]): ICandidate[] {
  return words.map((word) => [word, '']);
}

/** It starts no controller. */
async function threadNames(invocation: Invocation): Promise<ICandidate[]> {
  const answer = await requestAgentHq(invocation.location().stateRoot, { kind: 'managed-threads', limit: 128 });
  return answer.result.data.map(({ name, provider, state }) => [name, `${provider}, ${state}`]);
}

async function candidatesFor(before: string[], current: string, invocation: Invocation): Promise<ICandidate[]> {
  const all = Object.entries(CLI_COMMANDS).map(([name, command]) => ({ words: name.split(' '), command }));
  const chosen = all.find(({ words }) => words.every((word, index) => word === before[index]));
  if (!chosen) {
    const typed = before[0] === 'help' ? before.slice(1) : before;
    const next = all
      .filter(({ words }) => typed.every((word, index) => word === words[index]))
      .map(
        ({ words, command }): ICandidate => [
          words[typed.length] ?? '',
          words.length > typed.length + 1 ? '' : command.summary,
        ],
      );
    if (typed.length > 0) return next;
    return [...plain(before.length === 0 ? ['help'] : (await import('../../framework/help.ts')).TOPIC_NAMES), ...next];
  }
  const { positionals = [], flags: own } = chosen.command;
  const flags = { ...COMMON_FLAGS, ...own };
  const valuesOf = async (flag: string, hint: string = ''): Promise<ICandidate[]> => {
    if (/^(thread(-id)?|session)$/i.test(flag)) return threadNames(invocation);
    if (/^(provider|lead|with)$/i.test(flag)) return plain(PROVIDERS);
    return plain(
      flag === 'warm'
        ? ['claude']
        : flag === 'SHELL'
          ? Object.keys(SCRIPTS)
          : hint.includes('|')
            ? hint.split('|')
            : [],
    );
  };
  const [, attached] = current.match(/^--([\w-]+)=/) ?? [];
  if (attached)
    return (await valuesOf(attached, flags[attached]?.valueHint)).map(([word, text]) => [
      `--${attached}=${word}`,
      text,
    ]);
  if (current.startsWith('-'))
    return Object.entries(flags).map(([name, { description }]) => [`--${name}`, description]);
  // bash makes a word of the equals sign.
  const last = before.findLast((word) => word !== '=') ?? '';
  if (last.startsWith('--')) return valuesOf(last.slice(2), flags[last.slice(2)]?.valueHint);
  return before.length === chosen.words.length ? valuesOf(positionals[0]?.name ?? '') : [];
}

export async function completions(invocation: Invocation): Promise<number> {
  const [given = '', ...words] = invocation.positionals;
  const shell = given.trim().toLowerCase();
  if (!Object.hasOwn(SCRIPTS, shell)) throw invalidRequest('SHELL is bash, zsh or fish.');
  if (invocation.countBeforeDashes === undefined) return printText(SCRIPTS[shell] ?? '') ?? 0;
  const current = words.pop() ?? '';
  const mark = DESCRIPTION_MARKS[shell];
  const lines = [...new Map(await candidatesFor(words, current, invocation))]
    .filter(([word]) => word.startsWith(current))
    .map(([word, description]) => (mark && description ? `${word}${mark}${description}\n` : `${word}\n`));
  printText(lines.join(''));
  return lines.length > 0 ? 0 : 1;
}
