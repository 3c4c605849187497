// The names of the schemas in the OpenAPI document. A schema that the contracts export as `TaskSchema` is `Task`, so the
// contracts themselves spend nothing on names.

import { z } from 'zod';
import * as config from '../../contracts/config/config.ts';
import * as contracts from '../../contracts/index.ts';
import * as jobCommands from '../../contracts/jobs/commands.ts';
import * as jobs from '../../contracts/jobs/jobs.ts';
import * as jobOptions from '../../contracts/jobs/options.ts';
import * as planResults from '../../contracts/plans/results.ts';
import * as planValues from '../../contracts/plans/values.ts';
import * as run from '../../contracts/run/run.ts';
import * as storage from '../../contracts/storage/storage.ts';
import * as taskCommands from '../../contracts/tasks/commands.ts';
import * as taskRecords from '../../contracts/tasks/record-schemas.ts';
import * as taskResults from '../../contracts/tasks/results.ts';
import * as taskValues from '../../contracts/tasks/values.ts';
import * as denials from '../../contracts/threads/denials.ts';
import * as setup from '../../contracts/threads/setup.ts';
import * as delivery from '../../contracts/worktrees/delivery.ts';
import * as worktrees from '../../contracts/worktrees/worktrees.ts';

const MODULES: readonly object[] = [
  contracts,
  planResults,
  planValues,
  run,
  storage,
  taskCommands,
  taskRecords,
  taskResults,
  taskValues,
  denials,
  setup,
  worktrees,
  delivery,
  config,
  jobs,
  jobOptions,
  jobCommands,
];

/** The `target` that every plan command has. */
const PLAN_TARGET = (contracts.PlanCommandSchema as z.ZodType as z.ZodUnion<[z.ZodObject]>).options[0].shape.target;

/** The schemas that are not exported, or whose exported name is clear only within their own folder. */
const RENAMED: readonly [z.ZodType, string][] = [
  [contracts.ErrorBodySchema, 'Error'],
  [contracts.HqEventSchema, 'Event'],
  [contracts.InputSchema, 'TurnInput'],
  [contracts.ApprovalResponseSchema, 'ApprovalReply'],
  [planValues.CheckpointSchema, 'PlanCheckpoint'],
  [planValues.CompletionSchema, 'PlanCompletion'],
  [PLAN_TARGET, 'PlanTarget'],
  [planValues.ProgressSchema, 'MilestoneProgress'],
  [taskCommands.RequestFieldsSchema, 'WorkRequestTerms'],
  [taskValues.EffectSchema, 'WorkEffect'],
  [taskValues.RequestStateSchema, 'WorkRequestState'],
];

export function schemaNames(): Map<z.core.$ZodType, string> {
  const exported = MODULES.flatMap((module) => Object.entries(module)).flatMap(
    ([name, value]): [z.ZodType, string][] =>
      value instanceof z.ZodType ? [[value, name.replace(/Schema$/, '')]] : [],
  );
  return new Map([...exported, ...RENAMED]);
}

/** Turns `thread-create` or `workspaceRoot` into `ThreadCreate` or `WorkspaceRoot`. */
export function pascalCase(text: string): string {
  return text.replace(/(?:^|[^a-z\d]+)(.)/gi, (_, first: string) => first.toUpperCase());
}

/** The unions whose members are named well enough without the union's first words. */
const SHORT_MEMBER_NAMES = ['ActionCommand', 'ActionPlanContext', 'JournalEvent', 'LiveEvent', 'TurnInput'];

/** Names a member of a union: `approve` in `PlanCommand` is `PlanApproveCommand`, and `host` in `Actor` is `HostActor`. */
export function memberName(union: string, tagValue: string): string {
  const [, start = '', noun = union] = /^(.*)([A-Z][a-z]+)$/.exec(union) ?? [];
  return `${SHORT_MEMBER_NAMES.includes(union) ? '' : start}${pascalCase(tagValue)}${noun}`;
}
