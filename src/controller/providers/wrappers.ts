// Editors and CLIs wrap a person's prompt in text that is meant for the model. These functions give the person's words
// back. One list serves every provider, because Codex imports Claude Code's sessions and some editors drive both.

/** The tags of the elements that an editor or a CLI adds to a prompt, and that hold nothing that the person wrote. */
const CONTEXT_TAGS: ReadonlySet<string> = new Set([
  // Claude Code, its editor extensions and its desktop app.
  'available-deferred-tools',
  'browser',
  'browser_instruction',
  'fork-boilerplate',
  'ide_diagnostics',
  'ide_opened_file',
  'ide_selection',
  'launch-selected-element',
  'local-command-caveat',
  'mcp-resource',
  'mobile-simulator-selected-element',
  'new-diagnostics',
  'post-tool-use-hook',
  'session-start-hook',
  'system-instruction',
  'system-note',
  'system-reminder',
  'system_instruction',
  'task-notification',
  'terminal',
  'tick',
  'user-prompt-submit-hook',
  // Codex, its editor extension and its desktop app.
  'codex_internal_context',
  'environment_context',
  'external_codex_apps_open_page',
  'in-app-browser-context',
  'recommended_plugins',
  'subagent_notification',
  'turn_aborted',
  'user_instructions',
]);

/** The tag of the element that holds a person's answers to Codex's questions, as JSON. */
const QUESTION_REPLY = 'send_user_message_question_reply';

/** Elements that enclose a message. Where one has several fields, the value names the field that is the message. */
const ENVELOPE_TAGS: ReadonlyMap<string, string | null> = new Map([
  ['agent-message', null],
  ['channel', null],
  ['codex_delegation', 'input'],
  ['cross-session-message', null],
  ['heartbeat', 'instructions'],
  ['realtime_delegation', 'input'],
  ['scheduled-task', null],
  [QUESTION_REPLY, null],
  ['teammate-message', null],
  ['user-memory-input', null],
  ['user_action', 'results'],
  ['user_query', null],
  ['user_shell_command', 'command'],
]);

/** These names are also ordinary words, so they count as wrappers only with the attribute that the editor writes. */
const NEEDS_ATTRIBUTE = /^(terminal|browser|channel)$/;
const OPENING_TAG = /^\s*<([a-z][\w-]{0,63})(\s[^>]{0,4096})?>/;
const CLOSING_TAG = /<\/([a-z][\w-]{0,63})>$/;
const PASTE_TAG = /<pasted_content id="[^"\n]{0,64}">\n?|\n?<\/pasted_content(?: id="[^"\n]{0,64}")?>/g;
/** Codex's editor extension and desktop app put sections of context first, and the prompt under this heading. */
const REQUEST_HEADING = /^## My request(?: for Codex)?:/gm;
const CONTEXT_HEADING = /^\s*(#{1,2} [^\n]{1,120}:|## My request)/;
/**
 * Matches the headings of context sections that hold none of the person's words. Other sections, such as comments on a
 * diff, do hold them, and are all there is when the prompt is empty.
 */
const WORDLESS_HEADING = /^\s*# (Context from my IDE setup|Files mentioned by the user):/;

interface IElement {
  name: string;
  body: string;
  /** The text that follows the element. */
  rest: string;
}

/** The wrapper with which the text begins, if it does and the wrapper is closed. */
function leadingWrapper(text: string): IElement | null {
  const [opening = '', name = '', attributes] = OPENING_TAG.exec(text) ?? [];
  if (!CONTEXT_TAGS.has(name) && !ENVELOPE_TAGS.has(name)) return null;
  if (NEEDS_ATTRIBUTE.test(name) && !attributes) return null;
  const closing = `</${name}>`;
  const end = text.indexOf(closing, opening.length);
  return end === -1 ? null : { name, body: text.slice(opening.length, end), rest: text.slice(end + closing.length) };
}

function answersIn(json: string): string {
  try {
    const replies: { question?: string; answer: string }[] = JSON.parse(json);
    return replies
      .map(({ question = '', answer }) => `${question.replace(/^(?=.)/gm, '> ')}\n\n${answer.trim()}`.trim())
      .join('\n\n');
  } catch {
    return json.trim();
  }
}

function messageIn({ name, body }: IElement): string {
  if (name === QUESTION_REPLY) return answersIn(body);
  const field = ENVELOPE_TAGS.get(name);
  if (field === undefined) return '';
  const start = field === null ? -1 : body.indexOf(`<${field}>`);
  const end = body.lastIndexOf(`</${field}>`);
  return (start !== -1 && end > start ? body.slice(start + `<${field}>`.length, end) : body).trim();
}

function withoutLeadingWrappers(text: string): string {
  const messages: string[] = [];
  let rest = text;
  for (let wrapper = leadingWrapper(rest); wrapper; wrapper = leadingWrapper(rest)) {
    messages.push(messageIn(wrapper));
    rest = wrapper.rest.trimStart();
  }
  return [...messages, rest].filter(Boolean).join('\n');
}

/** Removes elements from the end of a text. Each must begin a line, so one that a sentence quotes stays. */
function withoutTrailing(text: string, isRemoved: (name: string) => boolean): string {
  for (let rest = text; ; ) {
    const name = CLOSING_TAG.exec(rest.trimEnd().slice(-80))?.[1];
    const start = name && isRemoved(name) ? rest.lastIndexOf(`\n<${name}`) : -1;
    if (start === -1 || leadingWrapper(rest.slice(start))?.rest.trim() !== '') return rest;
    rest = rest.slice(0, start).trimEnd();
  }
}

function withoutPreamble(text: string): string {
  const heading = CONTEXT_HEADING.test(text) ? [...text.matchAll(REQUEST_HEADING)].at(-1) : undefined;
  if (!heading) return text;
  const request = text.slice(heading.index + heading[0].length).trim();
  return request || (WORDLESS_HEADING.test(text) ? '' : text.slice(0, heading.index).trim());
}

/** A prompt's own words. Text with no wrapper comes back unchanged, and text that is only context comes back empty. */
export function withoutWrappers(text: string): string {
  const prompt = withoutPreamble(withoutLeadingWrappers(text));
  const words = withoutTrailing(prompt, (name) => CONTEXT_TAGS.has(name));
  return words.includes('<pasted_content id="') ? words.replace(PASTE_TAG, '').trim() : words;
}

/** A title that a CLI made from a prompt, without the prompt's wrappers. Null when it was cut off inside one. */
export function titleWithoutWrappers(title: string): string | null {
  const words = withoutWrappers(title);
  const isCutOff = CONTEXT_TAGS.has(OPENING_TAG.exec(words)?.[1] ?? '') || WORDLESS_HEADING.test(words);
  return isCutOff ? null : words || null;
}

/** A result of one of Claude Code's tools, without the reminders that follow it and the tags around a notice or an error. */
export function resultWithoutWrappers(text: string): string {
  const result = withoutTrailing(text, (name) => name === 'system-reminder');
  const [, , notice, rest] = /^<(system-reminder|tool_use_error)>([\s\S]*?)<\/\1>([\s\S]*)$/.exec(result) ?? [];
  return notice === undefined ? result : `${notice.trim()}${rest}`;
}
