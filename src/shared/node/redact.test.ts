import { expect, test } from 'bun:test';
import fc from 'fast-check';
import { Redactor } from './redact.ts';

const seed = Number(process.env.HQ_TEST_SEED ?? 20_261_226);
const numRuns = 150 * Number(process.env.HQ_TEST_SCALE ?? 1);
const redactor = new Redactor({
  MY_API_KEY: 'ZZ two words ZZ',
  DB_PASSWORD: 'ZZ密码ZZ密码ZZ',
  SHORT_TOKEN: 'on',
  PATH: '/usr/local/bin',
});
const RUN = 'ZZ9'.repeat(8);

/** Texts that hold a secret. Only the secret parts contain a Z, so a Z that survives redaction is a leak. */
const SECRETS = [
  ...[
    'sk-ant-',
    'ghp_',
    'github_pat_',
    'xoxb-',
    'gta_',
    'AIza',
    'Authorization: Bearer ',
    'export SERVICE_TOKEN=',
    'password: ',
  ].map((start) => start + RUN),
  `AKIA${'Z'.repeat(16)}`,
  `eyJ${RUN}.${RUN}.${RUN}`,
  'postgres://app:ZZ%40ZZ@db/app',
  'postgres://app:ZZ@ZZ@db/app',
  ...['DB_PASSWORD', 'STRIPE_KEY', 'DB_PASS', 'SECRET_KEY_BASE'].map((name) => `${name}=ZZZZZZZZ`),
  `**Password:** ${RUN}`,
  '**Password:** `ZZ and ZZ`',
  `token: \`${RUN}\``,
  '"apiKey": "ZZ and ZZ and ZZ"',
  `-----BEGIN RSA PRIVATE KEY-----\r\n${RUN}\r\n${RUN}\r\n-----END RSA PRIVATE KEY-----`,
  'ZZ two words ZZ',
  'ZZ密码ZZ密码ZZ',
];

test(`no part of a secret leaves, wherever a stream is cut, with the seed ${seed}`, () => {
  const piece = fc.tuple(
    fc.constantFrom('', 'Use ', '密钥是', '`', '(', '```\n'),
    fc.constantFrom(...SECRETS),
    fc.constantFrom(' ', '\n', '。 ', '` ', '\r\n'),
  );
  const property = fc.property(fc.array(piece, { minLength: 1, maxLength: 3 }), (pieces) => {
    const text = pieces.flat().join('');
    expect(redactor.whole(text)).not.toContain('Z');
    for (let end = 0; end <= text.length; end++) expect(redactor.unfinished(text.slice(0, end))).not.toContain('Z');
  });
  fc.assert(property, { seed, numRuns });
});

test.each([
  'const token = readToken(request2);',
  'password: string;',
  'const token = tokens[0];',
  'token: Uint8Array;',
  'secret = base64.b64decode(x)',
  'api_key: "$' + '{API_KEY}", TOKEN=$DEPLOY_TOKEN or TOKEN=<your-token>',
  'input("Password: ") + other("x")',
  'The `password:` field is in `settings.yml`',
  'Turn it on in /usr/local/bin, as the task-runner-configuration-file says.',
  'See https://example.com:8080/a@b and commit 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b.',
  'The bearer authentication scheme, and npm_config_registry_setting',
])('%s is left alone', (text) => {
  expect(redactor.whole(text)).toBe(text);
});

test('text that streams is held back only by its last word', () => {
  expect(['So far, so go', '到目前为止'].map((text) => redactor.unfinished(text))).toEqual([
    'So far, so ',
    '到目前为止',
  ]);
});
