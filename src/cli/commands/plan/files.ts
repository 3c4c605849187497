// `plan init` and `plan check`. They work on the files alone, so they need no controller, and an agent can run them in
// its sandbox.

import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { PLAN_LIMITS } from '../../../controller/contracts/limits.ts';
import {
  allProblems,
  applyChanges,
  assess,
  checkSize,
  PLAN_FILES,
  PlanInvalid,
  PlanReader,
  withDocumentLocks,
  withMilestoneIds,
} from '../../../controller/entries/plan-files.ts';
import { conflict, invalidRequest } from '../../../shared/base/errors.ts';
import { EXIT, type IInvocation, printResult } from '../../framework/index.ts';
import { DEFAULT_DIRECTORY, planCommand, planDirectory } from './directory.ts';
import { milestonesTemplate, planTemplate } from './template.ts';

const DEFAULT_MILESTONES = 3;

export async function init(
  invocation: IInvocation<{ directory: string | undefined; title: string | undefined; milestones: number | undefined }>,
): Promise<undefined> {
  const directory = planDirectory(invocation.values.directory ?? DEFAULT_DIRECTORY);
  const count = invocation.values.milestones ?? DEFAULT_MILESTONES;
  if (count > PLAN_LIMITS.milestones)
    throw invalidRequest(`--milestones takes a whole number up to ${PLAN_LIMITS.milestones}.`);
  const existing = PLAN_FILES.findLast((name) => existsSync(join(directory, name)));
  if (existing) throw conflict(`${join(directory, existing)} exists. Choose another folder.`);
  if (existsSync(directory) && !statSync(directory).isDirectory())
    throw conflict(`${directory} is a file. Name a folder.`);
  const title = (invocation.values.title ?? basename(directory)).replace(/\s+/g, ' ').trim() || 'Plan';
  const texts = {
    'plan.md': planTemplate(title, count),
    ...(count > 0 && { 'milestones.md': milestonesTemplate(count) }),
  };
  mkdirSync(directory, { recursive: true });
  for (const [name, text] of Object.entries(texts)) writeFileSync(join(directory, name), text, { flag: 'wx' });
  const files = Object.keys(texts);
  const paths = files.map((name) => relative('.', join(directory, name))).join(' and ');
  return printResult(
    invocation,
    'plan-init',
    { directory, files },
    () => `Fill in ${paths}, then run: ${planCommand('approve', directory)}`,
  );
}

/** Gives an ID to each milestone that has none, and returns how many it gave. */
function assignIds(reader: PlanReader, directory: string): number {
  const { contract, files } = reader.read(directory, null);
  const file = files['milestones.md'];
  const lacking = contract?.sequence?.milestones.filter(({ isIdMissing }) => isIdMissing) ?? [];
  if (!file || lacking.length === 0) return 0;
  const source = withMilestoneIds(file.source, lacking);
  checkSize('milestones.md', Buffer.byteLength(source));
  applyChanges(directory, [{ name: 'milestones.md', before: file.sha256, source }]);
  return lacking.length;
}

export async function check(invocation: IInvocation<{ directory: string | undefined; fix: boolean }>): Promise<number> {
  const directory = planDirectory(invocation.values.directory);
  const reader = new PlanReader();
  const isFixing = invocation.values.fix && existsSync(directory);
  const label = `jg-agent-hq plan check ${crypto.randomUUID()}`;
  const assignedIds = isFixing ? await withDocumentLocks(directory, label, () => assignIds(reader, directory)) : 0;
  const { contract, copy, failure } = reader.read(directory, null);
  if (failure && !(failure instanceof PlanInvalid)) throw failure;
  // This command has no ledger to ask, so a `done` status is checked against the evidence in coordination.json.
  const problems = failure ? failure.problems : [...allProblems(contract), ...assess(contract, copy).unproved];
  const lines = [
    ...(assignedIds > 0 ? [`Milestones that were given an ID: ${assignedIds}.`] : []),
    ...problems.map(({ file, line, message }) => `${relative('.', join(directory, file))}:${line}: ${message}`),
    ...(problems.length === 0 ? ['The plan has no problems.'] : []),
  ];
  printResult(
    invocation,
    'plan-check',
    { directory, revision: contract?.revision ?? null, assignedIds, problems },
    () => lines.join('\n'),
  );
  return problems.length > 0 ? EXIT.failed : EXIT.done;
}
