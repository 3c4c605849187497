import { expect, test } from 'bun:test';
import stable from '@agentclientprotocol/sdk/schema/v1/schema.json';
import unstable from '@agentclientprotocol/sdk/schema/v1/schema.unstable.json';
import { HANDLED_METHODS, IGNORED_METHODS, IGNORED_TOOL_CONTENT, IGNORED_UPDATES } from './accounting.ts';
import { CONTENT_KINDS } from './content.ts';
import { ERROR_CODES } from './errors.ts';
import { ToolContentSchema, UpdateSchema } from './frames.ts';
import { STOP_REASONS } from './outcome.ts';
import { OPTION_KINDS } from './permissions.ts';
import { TOOL_KINDS } from './tool-calls.ts';

const definitions = [stable, unstable].map(({ $defs }) => $defs);
const sorted = (values) => [...values].map(String).sort();

/** The values of a union in either schema. Only an open-ended member, such as "any other code", has none. */
function kindsOf(name, tag) {
  const members = definitions.flatMap((each) => each[name].oneOf ?? each[name].anyOf);
  const closed = members.filter(({ title }) => title?.toLowerCase() !== 'other');
  return [...new Set(closed.map((member) => (tag ? member.properties[tag] : member).const))];
}

const METHODS = new Set(
  definitions
    .flatMap(Object.values)
    .flatMap((each) => (each['x-method'] && !['agent', 'proxy'].includes(each['x-side']) ? each['x-method'] : [])),
);
const parsedKinds = (schema, tag) => schema.options.flatMap(({ shape }) => [...shape[tag].values]);

test.each([
  ['method', METHODS, Object.values(HANDLED_METHODS), IGNORED_METHODS],
  ['update', kindsOf('SessionUpdate', 'sessionUpdate'), parsedKinds(UpdateSchema, 'sessionUpdate'), IGNORED_UPDATES],
  ['kind of content', kindsOf('ContentBlock', 'type'), CONTENT_KINDS.keys(), {}],
  [
    'kind of tool content',
    kindsOf('ToolCallContent', 'type'),
    parsedKinds(ToolContentSchema, 'type'),
    IGNORED_TOOL_CONTENT,
  ],
  ['kind of tool', kindsOf('ToolKind'), TOOL_KINDS.keys(), {}],
  ['kind of permission option', kindsOf('PermissionOptionKind'), OPTION_KINDS.keys(), {}],
  ['error code', kindsOf('ErrorCode'), [...ERROR_CODES.keys()].filter((code) => code < 0), {}],
  ['stop reason', kindsOf('StopReason'), STOP_REASONS.keys(), {}],
])("each %s in the SDK's schema is either handled or ignored with a reason", (_noun, inSchema, handled, ignored) => {
  expect(sorted([...handled, ...Object.keys(ignored)])).toEqual(sorted(inSchema));
  for (const reason of Object.values(ignored)) expect(reason).toMatch(/^\w.{20,}\.$/);
});
