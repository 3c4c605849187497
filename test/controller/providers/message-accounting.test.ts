// Holds the adapters to the pinned CLIs' own schemas: each thing that a CLI can send is handled, or ignored for a reason.
import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MCP_REQUEST } from '../../../src/controller/providers/claude/agent-tools.ts';
import { API_ERROR_READERS, ENDINGS } from '../../../src/controller/providers/claude/endings.ts';
import { KNOWN_TYPES } from '../../../src/controller/providers/claude/frames.ts';
import { HOOK_REQUEST } from '../../../src/controller/providers/claude/hooks.ts';
import * as claudeIgnores from '../../../src/controller/providers/claude/ignored-messages.ts';
import { NOTICE_READERS as CLAUDE_NOTICES } from '../../../src/controller/providers/claude/notices.ts';
import { readOutcome } from '../../../src/controller/providers/claude/outcome.ts';
import { HANDLED_SUBTYPES } from '../../../src/controller/providers/claude/process.ts';
import { REQUEST_READERS as CLAUDE_REQUESTS } from '../../../src/controller/providers/claude/requests.ts';
import { EXPLAINED_STARTUP_FAILURES } from '../../../src/controller/providers/claude/startup-failures.ts';
import { ClaudeTurn } from '../../../src/controller/providers/claude/turn.ts';
import { TOOL_CALL_METHOD } from '../../../src/controller/providers/codex/agent-tools.ts';
import { FAILURE_READERS } from '../../../src/controller/providers/codex/failures.ts';
import * as codexIgnores from '../../../src/controller/providers/codex/ignored-messages.ts';
import { ITEM_PRESENTERS } from '../../../src/controller/providers/codex/items.ts';
import { NOTICE_READERS as CODEX_NOTICES } from '../../../src/controller/providers/codex/notices.ts';
import { NOTIFICATION_HANDLERS } from '../../../src/controller/providers/codex/notifications.ts';
import { ENDING_STATUSES, TurnRecord } from '../../../src/controller/providers/codex/outcome.ts';
import { REQUEST_READERS as CODEX_REQUESTS } from '../../../src/controller/providers/codex/requests.ts';
import { createWorld, launch, REPOSITORY } from '../../support/world.ts';

const { keys } = Object;
const read = (...path) => readFileSync(join(...path), 'utf8');

/** Fails on a name that nothing accounts for, on one that is both handled and ignored, and on a stale exception. */
function expectAccounted(declared, handled, ignored = {}) {
  expect(declared.length).toBeGreaterThan(2);
  expect({
    unaccounted: declared.filter((name) => !handled.includes(name) && !(name in ignored)),
    bothWays: handled.filter((name) => name in ignored),
    noLongerDeclared: keys(ignored).filter((name) => !declared.includes(name)),
    withoutReason: keys(ignored).filter((name) => !/\w \w/.test(ignored[name])),
  }).toEqual({ unaccounted: [], bothWays: [], noLongerDeclared: [], withoutReason: [] });
}

describe("Codex's generated schema", () => {
  let world;
  const schema = (name) => JSON.parse(read(world.root, 'schema', `${name}.json`));
  const tagsOf = ({ oneOf }, field) => oneOf.flatMap(({ properties }) => properties[field].enum);
  const definition = (name) => schema('codex_app_server_protocol.v2.schemas').definitions[name];
  beforeAll(async () => {
    world = await createWorld();
    const args = ['app-server', 'generate-json-schema', '--experimental', '--out', 'schema'];
    await launch([join(world.root, 'bin/codex'), ...args], { cwd: world.root, env: world.env }).finished;
  });
  afterAll(() => world.close());

  test('notifications', () => {
    // These concern no turn, and each is read in the one file that needs it.
    const elsewhere = {
      'account.ts': ['account/login/completed', 'mcpServer/oauthLogin/completed'],
      'connection.ts': ['configWarning'],
      'observer.ts': ['thread/started', 'thread/status/changed'],
      'provider.ts': ['account/updated'],
      'session.ts': ['thread/closed'],
      'settings.ts': ['thread/settings/updated'],
    };
    const readThere = Object.entries(elsewhere).flatMap(([file, methods]) =>
      methods.filter((method) => read(REPOSITORY, 'src/controller/providers/codex', file).includes(`'${method}'`)),
    );
    const handled = [...keys(NOTIFICATION_HANDLERS), ...keys(CODEX_NOTICES), ...readThere];
    expectAccounted(tagsOf(schema('ServerNotification'), 'method'), handled, codexIgnores.IGNORED_NOTIFICATIONS);
  });

  test('requests', () => {
    const handled = [...keys(CODEX_REQUESTS), TOOL_CALL_METHOD];
    expectAccounted(tagsOf(schema('ServerRequest'), 'method'), handled, codexIgnores.REFUSED_REQUESTS);
  });

  test('kinds of item', () => {
    expectAccounted(tagsOf(definition('ThreadItem'), 'type'), keys(ITEM_PRESENTERS), codexIgnores.IGNORED_ITEMS);
  });

  test('kinds of error', () => {
    const kinds = definition('CodexErrorInfo').anyOf.flatMap((each) => each.enum ?? keys(each.properties ?? {}));
    expectAccounted(kinds, keys(FAILURE_READERS));
  });

  test('endings, of which only "completed" is a success', () => {
    const statuses = definition('TurnStatus').enum;
    expectAccounted(statuses, [...ENDING_STATUSES], { inProgress: 'It is no ending' });
    const stateAfter = (status) => new TurnRecord().finish({}, { status, items: [] }).state;
    expect([...statuses, 'brandNew'].filter((status) => stateAfter(status) === 'completed')).toEqual(['completed']);
  });
});

describe("the Agent SDK's types", () => {
  const folder = join(REPOSITORY, 'test/native/types/node_modules/@anthropic-ai/claude-agent-sdk');
  const types = read(folder, 'sdk.d.ts').replace(/\/\*\*[\s\S]*?\*\//g, '');
  const bodyOf = (name) => types.match(new RegExp(`declare type ${name} =([\\s\\S]*?)\\n(export|declare) `))[1].trim();
  const literalsIn = (text = '') => [...text.matchAll(/'(\w+)'/g)].map(([, literal]) => literal);
  /** The object types of a union, however deeply its members are unions themselves. */
  const membersOf = (name) =>
    bodyOf(name).startsWith('{')
      ? [bodyOf(name)]
      : bodyOf(name)
          .match(/\b[A-Z]\w+/g)
          .flatMap(membersOf);
  const tagsOf = (body, field) => literalsIn(body.match(new RegExp(`^ {4}${field}: (.*)`, 'm'))?.[1]);

  test('are those of the pinned CLI', () => {
    const pinned = JSON.parse(read(REPOSITORY, 'test/native/package.json')).dependencies['@anthropic-ai/claude-code'];
    expect(JSON.parse(read(folder, 'manifest.json')).version).toBe(pinned);
  });

  test('messages', () => {
    const kinds = membersOf('StdoutMessage').flatMap((body) =>
      tagsOf(body, tagsOf(body, 'type').includes('system') ? 'subtype' : 'type'),
    );
    const handled = [...KNOWN_TYPES, ...HANDLED_SUBTYPES, ...keys(CLAUDE_NOTICES)];
    expectAccounted(kinds, handled, claudeIgnores.IGNORED_FRAMES);
  });

  test('control requests', () => {
    // One union holds the requests of both directions. These go from a client to the CLI.
    const outgoing = `apply_flag_settings background_tasks cancel_async_message file_suggestions get_binary_version
      get_context_usage get_hooks_listing get_session_cost get_settings get_task_output get_usage initialize interrupt
      list_models list_permission_rules mcp_call mcp_read_resource mcp_reconnect mcp_set_servers mcp_status mcp_toggle
      read_file register_repo_root reload_output_styles reload_plugins reload_skills rename_session rewind_files
      seed_read_state set_color set_has_subscribers set_max_thinking_tokens set_model set_permission_mode stop_task
      update_settings`.split(/\s+/);
    const subtypes = membersOf('SDKControlRequestInner').flatMap((body) => tagsOf(body, 'subtype'));
    expectAccounted(
      subtypes,
      [...keys(CLAUDE_REQUESTS), MCP_REQUEST, HOOK_REQUEST, ...outgoing],
      claudeIgnores.REFUSED_REQUESTS,
    );
  });

  test('kinds of error', () => {
    expectAccounted(literalsIn(bodyOf('SDKAssistantMessageError')), keys(API_ERROR_READERS));
  });

  test('reasons not to start', () => {
    expectAccounted(literalsIn(bodyOf('SDKStartupFailureReason')), EXPLAINED_STARTUP_FAILURES);
  });

  test('terminal reasons and error results, of which none is a success unless the answer was whole', () => {
    const reasons = literalsIn(bodyOf('TerminalReason'));
    expectAccounted(reasons, keys(ENDINGS));
    const succeeds = (fields) =>
      readOutcome(new ClaudeTurn({}), { subtype: 'success', is_error: false, errors: [], ...fields }).state ===
      'completed';
    // The controller then fails a turn that has an output schema and no output.
    expect([...reasons, 'brand_new', 'constructor'].filter((terminal_reason) => succeeds({ terminal_reason }))).toEqual(
      ['stop_hook_prevented', 'completed', 'structured_output_retry_exhausted'],
    );
    const subtypes = [...tagsOf(bodyOf('SDKResultError'), 'subtype'), 'brand_new'];
    expect(subtypes.filter((subtype) => succeeds({ subtype }))).toEqual(['error_max_structured_output_retries']);
  });
});
