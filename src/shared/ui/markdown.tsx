import MarkdownIt from 'markdown-it';
import { type ComponentChild, h, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { Code, Diff } from './code.tsx';
import { translate } from './translate.ts';

// Agents write this text, so it is rendered node by node from a fixed set of elements, and never parsed as HTML.

const parser = new MarkdownIt({ html: false, linkify: true });
const typedParser = new MarkdownIt('zero', { linkify: true }).enable(['fence', 'backticks', 'linkify']);
const ELEMENTS = new Set('p ul ol li blockquote strong em s table thead tbody tr th td'.split(' '));

type IToken = ReturnType<typeof parser.parse>[number];

/** A link to a web or mail address. Any other address is shown as plain text. */
export function Link({ to, children }: { to: string; children: ComponentChild }): VNode {
  if (!/^(https?:\/\/|mailto:)/i.test(to)) return <span title={to}>{children}</span>;
  return (
    <a href={to} title={to} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function drawLeaf(token: IToken): ComponentChild {
  const { type, content, info } = token;
  if (type === 'inline') return drawAll(token.children ?? []);
  if (type === 'code_inline') return <code>{content}</code>;
  if (type === 'hr') return <hr />;
  if (type.endsWith('break')) return <br />;
  // Images are never loaded, since an image's URL could leak anything that the agent has read.
  if (type === 'image')
    return <Link to={String(token.attrGet('src'))}>{translate('Image: {}', content || translate('untitled'))}</Link>;
  if (type !== 'fence' && type !== 'code_block') return content;
  const language = info.trim().split(/\s/)[0]?.toLowerCase();
  return language === 'diff' ? <Diff text={content} /> : <Code text={content.replace(/\n$/, '')} language={language} />;
}

function drawParent(token: IToken, children: ComponentChild[]): ComponentChild {
  const { tag, hidden } = token;
  if (tag === 'a') return <Link to={String(token.attrGet('href'))}>{children}</Link>;
  if (/^h\d$/.test(tag)) return <p class={`heading ${tag}`}>{children}</p>;
  if (hidden || !ELEMENTS.has(tag)) return children;
  return h(tag, tag === 'ol' ? { start: Number(token.attrGet('start') ?? 1) } : null, children);
}

function drawAll(tokens: IToken[]): ComponentChild[] {
  const root: ComponentChild[] = [];
  const open: { token: IToken; children: ComponentChild[] }[] = [];
  for (const token of tokens) {
    const closed = token.nesting === -1 ? open.pop() : undefined;
    if (token.nesting === 1) open.push({ token, children: [] });
    else (open.at(-1)?.children ?? root).push(closed ? drawParent(closed.token, closed.children) : drawLeaf(token));
  }
  return root;
}

export function Markdown({ text }: { text: string }): VNode {
  return <div class="markdown">{useMemo(() => drawAll(parser.parse(text, {})), [text])}</div>;
}

/** A fence's opening line is not rendered, so anything on it other than a language name is moved into the code. */
function withOpeningLine(token: IToken): IToken {
  const isHiding = token.type === 'fence' && !/^[\w+#-]{0,12}$/.test(token.info.trim());
  return isHiding ? Object.assign(token, { info: '', content: `${token.info}\n${token.content}` }) : token;
}

/**
 * Renders a person's text as typed, marking only code and links. Full Markdown can hide words, and drops `_`, `*` and
 * `\`.
 */
export function TypedText({ text }: { text: string }): VNode {
  const nodes = useMemo(() => drawAll(typedParser.parse(text, {}).map(withOpeningLine)), [text]);
  return <div class="markdown typed">{nodes}</div>;
}
