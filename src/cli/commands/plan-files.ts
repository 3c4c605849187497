import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { PLAN_LIMITS } from '../../controller/contracts/limits.ts';
import { assess } from '../../controller/features/plans/assessment.ts';
import { allProblems } from '../../controller/features/plans/documents/contract.ts';
import { PlanInvalid } from '../../controller/features/plans/documents/problems.ts';
import { withMilestoneIds } from '../../controller/features/plans/documents/rewrite.ts';
import { withDocumentLocks } from '../../controller/features/plans/files/document-locks.ts';
import { checkSize } from '../../controller/features/plans/files/read.ts';
import { applyChanges, PLAN_FILES } from '../../controller/features/plans/files/write.ts';
import { PlanReader } from '../../controller/features/plans/reading.ts';
import { conflict, invalidRequest } from '../../shared/base/errors.ts';
import type { Invocation } from '../command.ts';
import { printResult } from '../output.ts';
import { DEFAULT_DIRECTORY, planCommand, planDirectory } from '../plans/directory.ts';
import { milestonesTemplate, planTemplate } from '../plans/template.ts';

// These work on the files alone, so that they need no controller and an agent can run them in its sandbox.

const DEFAULT_MILESTONES = 3;

export function init(invocation: Invocation): Promise<undefined> {
  const directory = planDirectory(invocation, DEFAULT_DIRECTORY);
  const count = invocation.number('milestones') ?? DEFAULT_MILESTONES;
  if (!Number.isInteger(count) || count > PLAN_LIMITS.milestones)
    throw invalidRequest(`--milestones takes a whole number up to ${PLAN_LIMITS.milestones}.`);
  const existing = PLAN_FILES.findLast((name) => existsSync(join(directory, name)));
  if (existing) throw conflict(`${join(directory, existing)} exists. Choose another folder.`);
  if (existsSync(directory) && !statSync(directory).isDirectory())
    throw conflict(`${directory} is a file. Name a folder.`);
  const title = (invocation.text('title') ?? basename(directory)).replace(/\s+/g, ' ').trim() || 'Plan';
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

/** Gives the number of IDs that it assigned. */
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

export async function check(invocation: Invocation): Promise<number> {
  const directory = planDirectory(invocation);
  const reader = new PlanReader();
  const isFixing = invocation.has('fix') && existsSync(directory);
  const label = `jg-agent-hq plan check ${crypto.randomUUID()}`;
  const assignedIds = isFixing ? await withDocumentLocks(directory, label, () => assignIds(reader, directory)) : 0;
  const { contract, copy, failure } = reader.read(directory, null);
  if (failure && !(failure instanceof PlanInvalid)) throw failure;
  // Without a controller there is no ledger to ask, so a `done` marker is compared with the file's copy of it.
  const problems = failure ? failure.problems : [...allProblems(contract), ...assess(contract, copy).unproved];
  const lines = [
    ...(assignedIds > 0 ? [`Milestones that were given an ID: ${assignedIds}.`] : []),
    ...problems.map(({ file, line, message }) => `${relative('.', join(directory, file))}:${line}: ${message}`),
    ...(problems.length === 0 ? ['The plan has no problems.'] : []),
  ];
  await printResult(
    invocation,
    'plan-check',
    { directory, revision: contract?.revision ?? null, assignedIds, problems },
    () => lines.join('\n'),
  );
  return problems.length > 0 ? 1 : 0;
}
