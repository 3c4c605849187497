import { printableJson } from '../../platform/text.ts';
import type { IConversationFormat } from './format.ts';

/** The usual one-line envelope, whose result is `{ thread, items }`. */
export function jsonFormat(kind: string): IConversationFormat {
  return {
    head: (session) => `{"schemaVersion":1,"kind":"${kind}","result":{"thread":${printableJson(session)},"items":[`,
    entry: ({ answers: _answers, ...entry }, previous) => (previous ? ',' : '') + printableJson(entry),
    tail: ']}}\n',
  };
}
