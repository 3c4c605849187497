import { requestAgentHq } from '../../../controller/client/request.ts';
import { ignore } from '../../../shared/base/async.ts';
import {
  completeLine,
  EXIT,
  type ICandidate,
  type ICompletion,
  type IInvocation,
  printText,
} from '../../framework/index.ts';

type IShell = 'bash' | 'zsh' | 'fish';

/** Each script asks this program for its candidates, so it never goes out of date. With none, the shell offers files. */
const SCRIPTS: Record<IShell, string> = {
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
/** What separates a candidate from its description. bash shows no descriptions. */
const DESCRIPTION_SEPARATORS: Partial<Record<IShell, string>> = { zsh: ':', fish: '\t' };

/** Looks up the values of a kind. It never starts a controller, so with none running there are no thread names. */
async function findValues(invocation: IInvocation, kind: ICompletion): Promise<ICandidate[]> {
  if (kind === 'provider') return PROVIDERS.map((provider) => [provider, '']);
  const answer = await requestAgentHq(invocation.location().stateRoot, { kind: 'managed-threads', limit: 128 }).catch(
    ignore,
  );
  return answer?.result.data.map(({ name, provider, state }) => [name, `${provider}, ${state}`]) ?? [];
}

/** Prints the shell's script or, when that script calls it with `--`, the candidates for the last word. */
export async function completions(
  invocation: IInvocation<{ shell: IShell; words: string[] }>,
): Promise<number | undefined> {
  const { shell, words } = invocation.values;
  if (invocation.countBeforeDashes === undefined) return printText(SCRIPTS[shell]);
  const candidates = await completeLine(invocation.program, words.slice(0, -1), words.at(-1) ?? '', (kind) =>
    findValues(invocation, kind),
  );
  const separator = DESCRIPTION_SEPARATORS[shell];
  printText(
    candidates
      .map(([word, description]) => (separator && description ? `${word}${separator}${description}\n` : `${word}\n`))
      .join(''),
  );
  return candidates.length > 0 ? EXIT.done : EXIT.failed;
}
