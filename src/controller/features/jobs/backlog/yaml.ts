// Reads a backlog in YAML: a list of entries, or a table that has one under `jobs`, beside the fields for all of them.

import type { Document, LineCounter, Pair } from 'yaml';
import { cutText } from '../../../../shared/base/text.ts';
import { loadYaml } from '../../../../shared/node/lazy-libraries.ts';
import type { IField, IWrittenBacklog } from './fields.ts';
import { BacklogError } from './fields.ts';

const LIST_KEYS = ['jobs', 'tasks', 'entries'];

class YamlReader {
  readonly #lines: LineCounter;
  readonly #document: Document;

  constructor(text: string) {
    const { LineCounter, parseDocument } = loadYaml();
    this.#lines = new LineCounter();
    // In the failsafe schema every value is text, as it was typed.
    this.#document = parseDocument(text, { lineCounter: this.#lines, prettyErrors: false, schema: 'failsafe' });
    const [error] = [...this.#document.errors, ...this.#document.warnings];
    const problem =
      error?.code === 'MULTIPLE_DOCS'
        ? 'A backlog is one YAML document. Remove this "---".'
        : `This is not valid YAML: ${error?.message}.`;
    if (error) throw new BacklogError(this.#lines.linePos(error.pos[0]).line, problem);
  }

  readBacklog(): IWrittenBacklog {
    const { isMap, isSeq } = loadYaml();
    const { contents } = this.#document;
    const pairs = isMap(contents) ? contents.items : [];
    const listed = pairs.find(({ key }) => LIST_KEYS.includes(String(key).toLowerCase()));
    const list = listed ? listed.value : contents;
    if (contents && !isSeq(list))
      throw new BacklogError(this.#lineOf(list), 'A backlog is a list of entries, by itself or under "jobs:".');
    return {
      defaults: pairs.filter((pair) => pair !== listed).map((pair) => this.#fieldOf(pair)),
      entries: (isSeq(list) ? list.items : []).map((item) => ({
        line: this.#lineOf(item),
        fields: this.fieldsOf(item),
      })),
    };
  }

  fieldsOf(node: unknown = this.#document.contents): IField[] {
    if (loadYaml().isMap(node)) return node.items.map((pair) => this.#fieldOf(pair));
    return [{ key: 'prompt', values: [this.#textOf(node)], line: this.#lineOf(node) }];
  }

  #fieldOf({ key, value: given }: Pair): IField {
    const value = this.#resolve(given);
    const values = (loadYaml().isSeq(value) ? value.items : [value]).map((each) => this.#textOf(each));
    return { key: this.#textOf(key), values, line: this.#lineOf(key) };
  }

  #resolve(node: unknown): unknown {
    if (!loadYaml().isAlias(node)) return node;
    const target = node.resolve(this.#document);
    if (target) return target;
    throw new BacklogError(
      this.#lineOf(node),
      `YAML takes *${node.source} for a reference. Put quotes around a value that starts with a star.`,
    );
  }

  #textOf(given: unknown): string {
    const node = this.#resolve(given);
    if (node === null) return '';
    if (!loadYaml().isScalar(node))
      throw new BacklogError(
        this.#lineOf(node),
        'Text belongs here. Put quotes around text that has a colon, or starts with a bracket.',
      );
    if (node.tag || (node.anchor && node.type === 'PLAIN' && node.anchor.startsWith('&')))
      throw new BacklogError(
        this.#lineOf(node),
        `YAML drops the ${node.tag ? '!' : '&&'} at the start of this text. Put quotes around it.`,
      );
    if (node.type === 'PLAIN' && /^\d/.test(node.comment ?? ''))
      throw new BacklogError(
        this.#lineOf(node),
        `YAML takes "#${cutText(node.comment ?? '', 40)}" for a comment. Put quotes around the text, or a space after the #.`,
      );
    return String(node.value ?? '');
  }

  #lineOf(node: unknown): number {
    return this.#lines.linePos((loadYaml().isNode(node) && node.range?.[0]) || 0).line;
  }
}

export function readYaml(text: string): IWrittenBacklog {
  return new YamlReader(text).readBacklog();
}

export function readYamlFields(text: string): IField[] {
  return new YamlReader(text).fieldsOf();
}
