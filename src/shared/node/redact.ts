import type { IEnvironment } from './environment.ts';

const MARK = '[redacted]';
const SHORTEST_SECRET = 8;
/** The endings that mark a name as that of a secret. */
const NAME = '(?:secret|token|passw(?:or)?d|credentials?|(?:api|access|private|secret)[_-]?key(?:_base)?)';
/** The endings for an environment variable's name. They include some that are too common in code to count elsewhere. */
const VARIABLE = `(?:${NAME}|_key|_pass|_pwd)`;
const SECRET_VARIABLE = new RegExp(`${VARIABLE}$`, 'i');
/** A secret's name and its `:` or `=`, with the quotes of JSON or the stars of Markdown. */
const ASSIGNMENT = `${NAME}["'*]{0,2} {0,8}[:=](?:\\*\\*)? {0,8}`;
const PLACEHOLDER = String.raw`\$\{|\$[A-Z_]+\b|\{\{|<\w`;
/** Matches what looks like source code and not like a secret's value: a call, an index or a type. */
const CODE = String.raw`[\w.]{1,64}(?:\(|\[\w{0,32}\]|<\w|Array\b)`;
const BARE_VALUE = `(?!${PLACEHOLDER}|${CODE})[^\\s"'\`]{8,}`;

const OPENED_VALUE = /[:=](?:\*\*)? {0,8}(["'`])(?:(?!\1).){0,8}$/;

/**
 * The patterns of secrets. The first group of each match is kept, and the rest is replaced. No unbounded part can be
 * retried from many starts, so each takes linear time.
 */
const PATTERNS = [
  /()-----BEGIN [A-Z ]{0,40}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]{1,60}-----|$)/g,
  /()(?<![\w-])(?:sk-|[rs]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AIza|gt[abdilt]_)(?=[\w-]{0,40}[\dA-Z])[\w-]{16,}/g,
  /()\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g,
  /()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /(\bBearer {1,8}|\bAuthorization["']?: {0,8}["']?Basic {1,8})(?=[\w.~+/-]{0,40}[\d=])[\w.~+/=-]{12,}/gi,
  /(:\/\/[^\s:/@]{0,256}:)[^\s/]{1,512}(?=@)/g,
  // A quoted value. What is followed by `)`, `,`, `;` or a space is the end of a label, as in `input("Password: ")`.
  new RegExp(`(${ASSIGNMENT}(["'\`]))(?![\\s),;]|${PLACEHOLDER})(?:(?!\\2).){8,}`, 'gi'),
  // A bare value has a digit in it, or follows a variable's name, which tells it from code such as `token = savedToken`.
  new RegExp(`(${ASSIGNMENT})(?=[^\\s"'\`]{0,64}\\d)${BARE_VALUE}`, 'gi'),
  new RegExp(`(${VARIABLE.toUpperCase()}=)${BARE_VALUE}`, 'g'),
];

/** Takes what looks like a credential, and the secrets of this environment, out of text that leaves the machine. */
export class Redactor {
  readonly #secrets: string[];

  constructor(env: IEnvironment) {
    this.#secrets = Object.entries(env)
      .flatMap(([name, value = '']) => (SECRET_VARIABLE.test(name) && value.length >= SHORTEST_SECRET ? [value] : []))
      .sort((first, second) => second.length - first.length);
  }

  whole(text: string): string {
    const known = this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, MARK), text);
    return PATTERNS.reduce((rest, pattern) => rest.replace(pattern, `$1${MARK}`), known);
  }

  /**
   * Redacts text that is still being streamed. Its end is held back for as long as that could be the start of a secret.
   */
  unfinished(text: string): string {
    let end = text.length;
    for (let start = this.#startOfDoubt(text, end); start < end; start = this.#startOfDoubt(text, end)) end = start;
    return this.whole(text.slice(0, end));
  }

  /**
   * The index at which a possible unfinished secret begins: the last word, a short quoted value or the first part of a
   * known secret. Returns `end` if the text before `end` ends with none of those.
   */
  #startOfDoubt(text: string, end: number): number {
    if (/[!-~]/.test(text.charAt(end - 1))) return end - 1;
    const opened = text.slice(Math.max(0, end - 24), end).match(OPENED_VALUE)?.[0];
    if (opened) return end - opened.length;
    for (const secret of this.#secrets) {
      for (let start = Math.max(0, end - secret.length + 1); start < end; start++)
        if (text[start] === secret[0] && secret.startsWith(text.slice(start, end))) return start;
    }
    return end;
  }
}
