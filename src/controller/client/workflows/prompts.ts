import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { IMilestone } from '../../contracts/plans/records.ts';
import type { IFailedCheck } from './checks.ts';

function pathsOf(directory: string, milestone: IMilestone | undefined): string[] {
  return ['plan.md', ...(milestone ? ['milestones.md'] : [])].map((name) => join(directory, name));
}

/**
 * The text of a plan, for an agent in a worktree, which would have to ask before it reads files outside that. Attaching them
 * would fail, since the input's admission rewrites their statuses.
 */
export function quotePlan(directory: string, milestone: IMilestone | undefined): string {
  return pathsOf(directory, milestone)
    .map((path) => `\n\nThe text of ${JSON.stringify(path)}:\n\n${readFileSync(path, 'utf8')}`)
    .join('');
}

/**
 * The prompt that starts a milestone. It names the plan's files instead of quoting them, since the agent must read them
 * whole.
 */
export function workPrompt(directory: string, milestone: IMilestone | undefined, checks: readonly string[]): string {
  const files = pathsOf(directory, milestone).map((path) => JSON.stringify(path));
  const subject = milestone
    ? `Milestone ${milestone.ordinal} (${JSON.stringify(milestone.title)}), and no other,`
    : 'the whole';
  return [
    `Carry out ${subject} of the approved plan in ${files.join(' and ')}. Read all of that first. Part of the work may be done already.`,
    "Do not edit the plan's files, not even a status: progress is recorded for you, and an edit stops your work. If the plan is wrong, stop and say why.",
    `Afterwards the operator runs: ${checks.map((check) => JSON.stringify(check)).join(', then ')}`,
  ].join('\n');
}

/** The prompt that asks the agent to fix a failed check. */
export function mendPrompt({ command, exitCode, output }: IFailedCheck): string {
  return `The operator's check ${JSON.stringify(command)} failed (${exitCode}). Mend the work, within the same part of the plan. Its output ended:\n${output}`;
}
