import { expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const SOURCE = join(import.meta.dir, '../../../src');
const read = (path) => readFileSync(join(SOURCE, path), 'utf8');
const CLIENT = [...new Bun.Glob('controller/client/**/*.ts').scanSync(SOURCE)].map(read).join('\n');

const exportLists = [...read('index.ts').matchAll(/\{([^}]*)\} from '\.\/controller\/client\//g)];
const PUBLIC_NAMES = [
  'connectHttp',
  'IConnectHttpOptions',
  ...exportLists.flatMap(([, list]) => list.match(/\w+(?=\s*(,|$))/g)),
];

test('every public export and method of the SDK has a doc comment, and whatever can be called has an example', () => {
  expect(PUBLIC_NAMES).toEqual(expect.arrayContaining(['connect', 'Thread', 'IThreads', 'runPlan']));
  const problems = PUBLIC_NAMES.flatMap((name) => {
    const declaration = new RegExp(
      `(/\\*\\*(?:(?!\\*/)[^])*\\*/\\n)?export (?:async )?(function|class|interface|type) ${name}\\b`,
    );
    const found = declaration.exec(CLIENT);
    if (!found?.[1]) return [`${name} has no comment`];
    const [, comment, kind] = found;
    const body =
      kind === 'class' || kind === 'interface' ? CLIENT.slice(found.index, CLIENT.indexOf('\n}\n', found.index)) : '';
    const methods = [...body.matchAll(/(\*\/)?\n {2}(?:async |get )?\*?(?!constructor)(\w+)[(<]/g)];
    const isCallable = kind === 'function' || methods.length > 0;
    return [
      ...(isCallable && !comment.includes('@example') ? [`${name} has no example`] : []),
      ...methods.filter(([, end]) => !end).map(([, , method]) => `${name}.${method} has no comment`),
    ];
  });
  expect(problems).toEqual([]);
});
