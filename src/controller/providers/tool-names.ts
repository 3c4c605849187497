// The tools that Claude Code and Codex have of their own. A `tool:` rule for a name that neither has is a mistake.

import { HqError, invalidRequest } from '../../shared/base/errors.ts';
import { patternsOf } from '../contracts/threads/rule-syntax.ts';
import type { IRules } from '../contracts/threads/settings.ts';

/** Each list is one tool, under the names that the two CLIs and their versions give it. */
const SYNONYMS = [
  ['Agent', 'Task', 'spawn_agent'],
  ['Bash', 'exec_command', 'shell'],
];

const OTHER_NAMES = `Read Write Edit MultiEdit NotebookEdit Glob Grep LSP PowerShell Monitor WebFetch WebSearch Skill
  ToolSearch AskUserQuestion EnterPlanMode ExitPlanMode EnterWorktree ExitWorktree TodoWrite TaskCreate TaskGet TaskList
  TaskOutput TaskStop TaskUpdate CronCreate CronDelete CronList ScheduleWakeup ListAgents SendMessage Workflow
  ReportFindings RemoteTrigger PushNotification Artifact ListMcpResourcesTool ReadMcpResourceTool
  apply_patch view_image update_plan wait_agent list_mcp_resources list_mcp_resource_templates read_mcp_resource`.split(
  /\s+/,
);

const KNOWN_NAMES = [...SYNONYMS.flat(), ...OTHER_NAMES];

/** Matches the MCP name of one of the controller's agent tools, which a rule may also give without the server. */
const OWN_TOOL = /^mcp__jg[-_]agent[-_]hq__(hq_\w+)$/;

export function namesOfTool(name: string, ...more: string[]): [string, ...string[]] {
  const own = OWN_TOOL.exec(name)?.slice(1) ?? [];
  return [name, ...(SYNONYMS.find((names) => names.includes(name)) ?? []), ...own, ...more];
}

export function toolPatternsIn(rules: readonly string[]): string[] {
  return rules.flatMap(patternsOf).flatMap(({ type, pattern }) => (type === 'tool' ? [pattern] : []));
}

export function validateToolRules({ allow = [], deny = [] }: IRules): void {
  const isKnown = (name: string): boolean =>
    /\*|^(mcp__|hq_)/i.test(name) || KNOWN_NAMES.some((known) => known.toLowerCase() === name.toLowerCase());
  const unknown = toolPatternsIn([...allow, ...deny]).find((name) => !isKnown(name));
  if (unknown === undefined) return;
  throw invalidRequest(
    `The rule "tool:${unknown}" can match nothing: Claude Code and Codex have no such tool. A program is command:${unknown}, and an MCP tool is tool:mcp__SERVER__${unknown}. For a tool that is newer than this version, write tool:${unknown}*.`,
  );
}

/** The error for a denial that cannot be enforced on a provider. `why` completes "… because". */
export function denialCannotHold(provider: string, rule: string | undefined, why: string): HqError {
  const message = `Nothing was sent: the denial "${rule}" cannot be made to hold on ${provider}, because ${why}.`;
  return new HqError('JG_AGENT_HQ_CAPABILITY_UNAVAILABLE', message, {
    reason: 'denial-cannot-hold',
    nativeRejection: true,
  });
}
