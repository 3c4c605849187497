import { z } from 'zod';
import type { IPlanProblem } from '../../../contracts/plans/records.ts';
import { Sha256Schema } from '../../../contracts/primitives.ts';
import type { IFrontMatter, IMetadata } from './front-matter.ts';
import type { IPlanDocument } from './plan.ts';
import { invalidFile } from './problems.ts';

const BindingSchema = z.looseObject({
  plan_id: z.union([z.string().min(1), z.number()]),
  plan_revision: z.int().min(1),
  plan_fingerprint: Sha256Schema,
});

/** The version of the plan that `milestones.md` says it was written for. */
export interface ISkillsBinding {
  planId: string;
  revision: number;
  fingerprint: string;
  line: number;
}

/**
 * Separates the `jg_skills` field, which names the plan version that `milestones.md` was written for and is not a
 * requirement, from the rest of that file's metadata.
 */
export function readBinding(front: IFrontMatter): { binding: ISkillsBinding | null; metadata: IMetadata } {
  const { jg_skills: given, ...metadata } = front.metadata;
  if (given === undefined) return { binding: null, metadata };
  const line = front.lineOf('jg_skills');
  const parsed = BindingSchema.safeParse(given).data;
  if (!parsed) {
    const message = 'jg_skills needs plan_id, plan_revision (a whole number) and plan_fingerprint (a SHA-256).';
    throw invalidFile('milestones.md', message, line);
  }
  const { plan_id: _id, plan_revision: _revision, plan_fingerprint: _fingerprint, ...others } = given as IMetadata;
  return {
    binding: {
      planId: String(parsed.plan_id),
      revision: parsed.plan_revision,
      fingerprint: parsed.plan_fingerprint,
      line,
    },
    metadata: Object.keys(others).length > 0 ? { ...metadata, jg_skills: others } : metadata,
  };
}

export function staleBinding({ id, metadata, digest }: IPlanDocument, binding: ISkillsBinding): IPlanProblem | null {
  const { planId, revision, fingerprint, line } = binding;
  if (planId === id && revision === metadata.revision && fingerprint === digest) return null;
  const current = `plan_id ${id}, plan_revision ${JSON.stringify(metadata.revision)} and plan_fingerprint ${digest}`;
  const message = `The milestones were made for another version of the plan. Once they cover this one, set ${current}.`;
  return { file: 'milestones.md', line, message };
}
