import { z } from 'zod';
import { PLAN_LIMITS as LIMITS } from '../../contracts/limits.ts';
import {
  CheckpointSchema,
  CompletionSchema,
  InventorySchema,
  OperatorEventSchema,
  PlanRevisionSchema,
} from '../../contracts/plans/values.ts';
import { normalize } from './documents/lines.ts';
import { invalidFile } from './documents/problems.ts';

const FORMAT_VERSION = 1;
const decided = { event: OperatorEventSchema, revision: PlanRevisionSchema };

/** What people have decided about a plan, and the evidence, as the ledger and `coordination.json` both store it. */
const CoordinationSchema = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  approvals: z.object({ plan: z.object(decided).nullable(), sequence: z.object(decided).nullable() }),
  finalization: z
    .object({ ...decided, sha256: z.string().nullable(), milestones: InventorySchema.nullable() })
    .nullable(),
  authorization: z
    .object({
      ...decided,
      mode: z.string(),
      milestoneIds: z.array(z.string()),
      runtimeEpoch: z.string(),
      isRevoked: z.boolean(),
    })
    .nullable(),
  revising: z.object({ event: OperatorEventSchema, invocationId: z.string(), skill: z.string() }).nullable(),
  /** The state of the plan when a person last began to revise it. */
  checkpoint: CheckpointSchema.nullable(),
  completions: z.array(CompletionSchema),
  history: z.array(
    z.object({
      kind: z.string(),
      event: OperatorEventSchema,
      revision: PlanRevisionSchema.nullable(),
      /** True for an unverified entry, copied from a `coordination.json` that was written elsewhere. */
      isFromFile: z.literal(true).optional(),
    }),
  ),
  /** The documents that the records above name, by digest. */
  texts: z.record(z.string(), z.string()),
});
export type ICoordination = z.infer<typeof CoordinationSchema>;

export const NO_COORDINATION: ICoordination = {
  formatVersion: FORMAT_VERSION,
  approvals: { plan: null, sequence: null },
  finalization: null,
  authorization: null,
  revising: null,
  checkpoint: null,
  completions: [],
  history: [],
  texts: {},
};

export function parseCoordination(source: string): ICoordination {
  const refuse = (problem: string): never => {
    throw invalidFile(
      'coordination.json',
      `${problem}. Restore it from version control, or have "jg-agent-hq plan reject" write it again.`,
    );
  };
  let value: { formatVersion?: unknown } | null = null;
  try {
    value = JSON.parse(normalize(source));
  } catch {
    refuse('It is not JSON');
  }
  if (Number(value?.formatVersion) > FORMAT_VERSION)
    throw invalidFile('coordination.json', 'A newer version of jg-agent-hq wrote it. Upgrade this one.');
  const { data, error } = CoordinationSchema.safeParse(value);
  return data ?? refuse(`It is damaged at "${error?.issues[0]?.path.join('.').slice(0, 128)}"`);
}

/** Serializes the record with the text of each document that it names. `available` holds the current files' texts. */
export function serializeCoordination(coordination: ICoordination, available: Record<string, string>): string {
  const { approvals, finalization, checkpoint, history } = coordination;
  if (history.length > LIMITS.records)
    throw invalidFile(
      'coordination.json',
      `It holds ${LIMITS.records} decisions, which is the limit. Go on in a new plan.`,
    );
  const named = [
    approvals.plan?.revision.planDigest,
    approvals.sequence?.revision.breakdownDigest,
    ...[finalization, checkpoint].flatMap((record) => Object.values(record?.revision ?? {})),
  ];
  const texts = Object.entries({ ...available, ...coordination.texts }).filter(([digest]) => named.includes(digest));
  return `${JSON.stringify({ ...coordination, texts: Object.fromEntries(texts) }, null, 2)}\n`;
}
