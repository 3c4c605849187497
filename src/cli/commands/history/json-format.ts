import { printableJson } from '../../../shared/base/text.ts';
import type { IConversationFormat } from './format.ts';

/** The usual one-line envelope, whose result is `{ thread, items }`. An item that started a subagent has `items` too. */
export function jsonFormat(kind: string): IConversationFormat {
  return {
    head: (session) => `{"schemaVersion":1,"kind":"${kind}","result":{"thread":${printableJson(session)},"items":[`,
    entry: ({ answers: _answers, ...entry }, previous) => (previous ? ',' : '') + printableJson(entry),
    async *nest(entry: string, nested: AsyncIterable<string>): AsyncGenerator<string, void> {
      let isFirst = true;
      yield `${entry.slice(0, -1)},"items":[`;
      for await (const piece of nested) {
        yield isFirst ? piece.replace(/^,/, '') : piece;
        isFirst = false;
      }
      yield ']}';
    },
    tail: ']}}\n',
  };
}
