// Components for code and diffs.

import bash from 'highlight.js/lib/languages/bash';
import c from 'highlight.js/lib/languages/c';
import css from 'highlight.js/lib/languages/css';
import go from 'highlight.js/lib/languages/go';
import ini from 'highlight.js/lib/languages/ini';
import java from 'highlight.js/lib/languages/java';
import json from 'highlight.js/lib/languages/json';
import python from 'highlight.js/lib/languages/python';
import ruby from 'highlight.js/lib/languages/ruby';
import rust from 'highlight.js/lib/languages/rust';
import sql from 'highlight.js/lib/languages/sql';
import typescript from 'highlight.js/lib/languages/typescript';
import xml from 'highlight.js/lib/languages/xml';
import yaml from 'highlight.js/lib/languages/yaml';
import { createLowlight } from 'lowlight';
import type { ComponentChild, VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { translate } from './translate.ts';

/** Longer code is shown plain, since highlighting it would make the page stutter. */
const MAX_HIGHLIGHTED = 20_000;
const MAX_DIFF_LINES = 1500;
const LINE_KINDS: Partial<Record<string, string>> = { '+': 'added', '-': 'removed', '@': 'hunk' };

const lowlight = createLowlight({ bash, c, css, go, ini, java, json, python, ruby, rust, sql, typescript, xml, yaml });
lowlight.registerAlias({ typescript: ['js', 'jsx', 'javascript', 'mjs'], bash: ['shell', 'console'], c: ['cpp'] });

type INode = ReturnType<typeof lowlight.highlight>['children'][number];

function draw(node: INode): ComponentChild {
  if (node.type !== 'element') return 'value' in node ? node.value : null;
  return <span class={[node.properties.className].flat().join(' ')}>{node.children.map(draw)}</span>;
}

function Copy({ text }: { text: string }): VNode | null {
  const [isCopied, setCopied] = useState(false);
  const copy = (): Promise<void> => navigator.clipboard.writeText(text).then(() => setCopied(true));
  // The clipboard API is missing on a page without TLS, unless the page is on loopback.
  if (!navigator.clipboard) return null;
  return (
    <button type="button" class="copy" onClick={copy} onBlur={() => setCopied(false)}>
      {translate(isCopied ? 'Copied' : 'Copy')}
    </button>
  );
}

export function Code({ text, language = '' }: { text: string; language?: string }): VNode {
  const content = useMemo(
    () =>
      text.length <= MAX_HIGHLIGHTED && lowlight.registered(language)
        ? lowlight.highlight(language, text).children.map(draw)
        : text,
    [text, language],
  );
  return (
    <div class="code">
      <pre>
        <code>{content}</code>
      </pre>
      <Copy text={text} />
    </div>
  );
}

/** The hunks of a unified diff. */
export function Diff({ text }: { text: string }): VNode {
  const [limit, setLimit] = useState(MAX_DIFF_LINES);
  const lines = useMemo(() => text.replace(/\n$/, '').split('\n'), [text]);
  return (
    <div class="code diff">
      <pre>
        {lines.slice(0, limit).map((line) => (
          <span class={LINE_KINDS[line[0] ?? '']}>{`${line}\n`}</span>
        ))}
      </pre>
      {lines.length > limit && (
        <button type="button" class="quiet" onClick={() => setLimit(limit * 4)}>
          {translate('Show more of the {} lines', lines.length)}
        </button>
      )}
    </div>
  );
}

/** A diff for approval, which renders every line. Adjacent lines of one kind share an element, to keep that fast. */
export function WholeDiff({ text }: { text: string }): VNode {
  const runs = useMemo(() => {
    const found: { kind: string | undefined; text: string }[] = [];
    for (const line of text.replace(/\n$/, '').split('\n')) {
      const kind = LINE_KINDS[line[0] ?? ''];
      const last = found.at(-1);
      if (last && last.kind === kind) last.text += `${line}\n`;
      else found.push({ kind, text: `${line}\n` });
    }
    return found;
  }, [text]);
  return (
    <div class="code diff">
      <pre>
        {runs.map((run) => (
          <span class={run.kind}>{run.text}</span>
        ))}
      </pre>
    </div>
  );
}

export function LineCounts({ added, removed }: { added: number; removed: number }): VNode {
  return (
    <span class="counts">
      <span class="added">+{added}</span> <span class="removed">−{removed}</span>
    </span>
  );
}
