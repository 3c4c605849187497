import { z } from 'zod';
import { HqError } from '../../../shared/base/errors.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import { readBytes } from '../../../shared/node/regular-file.ts';
import { PlanRevisionSchema } from '../../contracts/plans/values.ts';
import type { IHqSnapshotHeader } from '../../contracts/storage/storage.ts';
import { invalid } from './errors.ts';
import type { IListedFile } from './file-facts.ts';
import { chunksInside, openInside } from './files.ts';

// A snapshot's inventory. It is a stored format.

export const MANIFEST = 'manifest.jsonl';
export const COMPLETE = 'complete.json';
export const DATABASE = 'hq.sqlite';
export const ACTION_KEY = 'action.key';
export const FORMAT_VERSION = 1;

const MAX_RECORD_BYTES = 1024 * 1024;
const LINE_FEED = 10;
const facts = { byteCount: z.int().min(0), sha256: z.string() };
const companion = z.object(facts).nullable();

const HeaderSchema = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  schemaVersion: z.int(),
  schemaHash: z.string(),
  packageVersion: z.string().max(128),
  stateRoot: z.string(),
  createdAt: z.int(),
}) satisfies z.ZodType<IHqSnapshotHeader>;

const PlanRecordSchema = z.object({
  kind: z.literal('plan'),
  /** The folder from which the plan was copied. */
  directory: z.string(),
  planId: z.string().nullable(),
  revision: PlanRevisionSchema.nullable(),
  /** The revisions to which threads in the database are bound. */
  boundRevisions: z.array(PlanRevisionSchema),
  files: z.strictObject({ 'plan.md': companion, 'milestones.md': companion, 'coordination.json': companion }),
  diagnostics: z.array(
    z.object({ code: z.enum(['unavailable', 'missing', 'invalid', 'plan-changed']), message: z.string() }),
  ),
});
export type IPlanEntry = z.infer<typeof PlanRecordSchema>;

const CompleteSchema = z.object({ manifestSha256: z.string(), recordCount: z.int() });
export type IComplete = z.infer<typeof CompleteSchema>;

export interface IManifest {
  header: IHqSnapshotHeader;
  database: IListedFile;
  actionKey: IListedFile;
  /** Yields the plans in the order of their directories. Each call reads them afresh, one at a time. */
  plans(): Generator<IPlanEntry, void>;
}

/**
 * The folder of a plan's copy. Its name is derived and never taken from a record, so that no path can lead out of the
 * snapshot.
 */
export function planFolder(directory: string): string {
  return `plans/${sha256(directory)}`;
}

export function filesOfPlan({ directory, files }: IPlanEntry): IListedFile[] {
  return Object.entries(files).flatMap(([name, found]) =>
    found ? { path: `${planFolder(directory)}/${name}`, ...found } : [],
  );
}

export function* listedFiles({ database, actionKey, plans }: IManifest): Generator<IListedFile, void> {
  yield* [database, actionKey];
  for (const plan of plans()) yield* filesOfPlan(plan);
}

function parse<Value>(schema: z.ZodType<Value>, bytes: Uint8Array | undefined, name: string): Value {
  try {
    return schema.parse(JSON.parse(new TextDecoder().decode(bytes)));
  } catch (cause) {
    throw invalid(`The snapshot's ${name} is damaged.`, cause);
  }
}

function* linesOf(root: string): Generator<Uint8Array, undefined> {
  let rest = Buffer.alloc(0);
  for (const chunk of chunksInside(root, MANIFEST)) {
    rest = Buffer.concat([rest, chunk]);
    for (let end = rest.indexOf(LINE_FEED); end !== -1; end = rest.indexOf(LINE_FEED)) {
      yield rest.subarray(0, end);
      rest = rest.subarray(end + 1);
    }
    if (rest.length > MAX_RECORD_BYTES) break;
  }
  if (rest.length > 0) throw invalid(`The snapshot's ${MANIFEST} is damaged.`);
}

export function readComplete(root: string): IComplete {
  using file = openInside(root, COMPLETE);
  return parse(CompleteSchema, readBytes(file, { start: 0, length: 4096 }), COMPLETE);
}

export function readManifest(root: string): IManifest {
  const [first, second, third] = linesOf(root);
  const { formatVersion, packageVersion } = parse(
    HeaderSchema.extend({ formatVersion: z.int() }).pick({ formatVersion: true, packageVersion: true }),
    first,
    MANIFEST,
  );
  if (formatVersion > FORMAT_VERSION)
    throw new HqError(
      'JG_AGENT_HQ_STORAGE_INVALID',
      `The snapshot was written by jg-agent-hq ${packageVersion}, in a newer format. Open it with its writer.`,
    );
  const listed = (kind: string, path: string, line: Uint8Array | undefined): IListedFile => {
    const { byteCount, sha256: hash } = parse(z.object({ kind: z.literal(kind), ...facts }), line, MANIFEST);
    return { path, byteCount, sha256: hash };
  };
  return {
    header: parse(HeaderSchema, first, MANIFEST),
    database: listed('database', DATABASE, second),
    actionKey: listed('action-key', ACTION_KEY, third),
    *plans(): Generator<IPlanEntry, void> {
      let index = 0;
      for (const line of linesOf(root)) if (index++ >= 3) yield parse(PlanRecordSchema, line, MANIFEST);
    },
  };
}
