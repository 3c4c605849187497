// What an agent's process may ask of a controller. It may read, and it may drive threads that it opens itself, which
// have no more rights than its own. Only a person may do anything else.

import { HqError } from '../../shared/base/errors.ts';
import type { IHqRequest, IHqRequestKind } from '../contracts/commands.ts';
import { traitsOf } from '../contracts/threads/action-declaration.ts';
import type { IActionCommand } from '../contracts/threads/actions.ts';
import type { IRules, ISessionSettings, ISettingsChange } from '../contracts/threads/settings.ts';
import { findPrivilegedSetup, isStrictestSetting } from '../contracts/threads/setup-rights.ts';
import type { IAgentRights } from '../core/index.ts';

/** The requests, other than actions, that only a person may send, because they decide, change or reveal something. */
const PERSONS_REQUESTS: readonly IHqRequestKind[] = [
  'stop',
  'http-open',
  'denial-lift',
  'inbox-dismiss',
  'config-trust',
  'worktree-stop',
  'job-start',
  'job-cancel',
  'job-retry',
  'batch-cancel',
  'pick',
  'schedule-add',
  'schedule-pause',
  'schedule-remove',
  'schedule-run',
  'account-add',
  'account-remove',
  'prune',
  'snapshot-create',
  'login',
  'workspace-move',
  'tool-calls-wait',
  'tool-call-claim',
  'tool-call-finish',
];

const CONFINING_SETTINGS = ['permissionMode', 'sandbox', 'nativeAgent'] as const;

export function refuseAgent(
  what: string,
  advice: string = 'A person can, from their own shell or the dashboard.',
): HqError {
  const message = `This request comes from an agent's process, which cannot ${what}. ${advice}`;
  return new HqError('JG_AGENT_HQ_ACCESS_DENIED', message, { reason: 'agent-process' });
}

/** Whether a request needs its sender to be checked. The others only read, or carry a credential of their own. */
export function dependsOnCaller(request: IHqRequest): boolean {
  if (request.kind === 'plan' || request.kind === 'collaboration') return 'id' in request.command;
  return request.kind === 'action' || request.kind === 'run-defaults' || PERSONS_REQUESTS.includes(request.kind);
}

export function showsApprovals({ kind }: IHqRequest): boolean {
  return kind === 'approval' || kind === 'approvals' || kind === 'thread-detail';
}

/**
 * Removes the diffs from approvals that are shown to an agent. A request to overwrite a file shows its present lines,
 * so an agent could otherwise read any file by asking to write it.
 */
export function withoutFileContents(result: unknown): unknown {
  const hide = (key: string, value: unknown): unknown =>
    key === 'presentation' && value ? { ...value, detail: '', changes: undefined } : value;
  return JSON.parse(JSON.stringify(result, hide));
}

export function isForOwnThread({ kind }: IActionCommand): boolean {
  return traitsOf(kind)?.isOpenToAgents === true;
}

function boundRules(given: IRules | undefined, allowances: string[], denials: string[]): IRules | undefined {
  const wider = given?.allow?.find((rule) => !allowances.includes(rule));
  if (wider) throw refuseAgent(`pass on the rule "${wider}", which it does not have itself`);
  const deny = [...new Set([...(given?.deny ?? []), ...denials])];
  return deny.length > 0 ? { ...given, deny } : given;
}

function boundSettings(given: ISettingsChange | undefined, own: ISessionSettings): Partial<ISessionSettings> {
  const entries = CONFINING_SETTINGS.map((name) => {
    const wanted = given?.[name];
    if (wanted !== undefined && wanted !== own[name] && !isStrictestSetting(wanted))
      throw refuseAgent(`give a thread another ${name} than its own`);
    return [name, wanted ?? own[name]];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** The command with the agent's own limits added. It throws if the command asks for more than the agent has. */
export function boundCommand(command: IActionCommand, agent: IAgentRights): IActionCommand {
  const { threadAllowances, turnAllowances, denials } = agent;
  const privileged = findPrivilegedSetup(command);
  if (privileged) throw refuseAgent(`give a thread ${privileged} of its own`);
  if (command.kind === 'message' || command.kind === 'queue') {
    const rules = boundRules(command.rules, [...threadAllowances, ...turnAllowances], denials);
    return rules ? { ...command, rules } : command;
  }
  if (command.kind === 'thread-resume') boundSettings(command.settings, agent.settings);
  if (command.kind !== 'thread-create') return command;
  if (command.account !== undefined) throw refuseAgent('choose an account');
  if (agent.isMetered) throw refuseAgent('open a thread, whose spending its limit would not count', 'Use a subagent.');
  if (command.workspaceRoot !== agent.workspaceRoot)
    throw refuseAgent('open a thread in another workspace than its own');
  if (agent.hasWorktree && !command.worktree)
    throw refuseAgent('open a thread outside a worktree, since it is in one itself', 'Add --worktree.');
  const inherited = Object.keys(boundSettings(undefined, agent.settings));
  if (command.provider !== agent.provider && inherited[0])
    throw refuseAgent(`carry its ${inherited[0]} over to ${command.provider}`, `Use ${agent.provider}.`);
  // One CLI's default settings may allow what the other's would ask about, so an agent may open a thread on another
  // provider only with the strictest setting.
  if (
    command.provider !== agent.provider &&
    !CONFINING_SETTINGS.some((name) => isStrictestSetting(command.settings?.[name]))
  )
    throw refuseAgent(
      `open a thread on ${command.provider} with that provider's default rights`,
      'Add --sandbox read-only or --permission-mode plan, whichever it has.',
    );
  const settings = { ...command.settings, ...boundSettings(command.settings, agent.settings) };
  // Set-up commands run outside the agent's sandbox, so they must not run on files that the agent chose.
  const worktree = typeof command.worktree === 'object' ? { ...command.worktree, setup: false } : command.worktree;
  return { ...command, settings, worktree, rules: boundRules(command.rules, threadAllowances, denials) };
}
