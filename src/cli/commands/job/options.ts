// Converts flags into the options of jobs.

import { realpathSync } from 'node:fs';
import { definedIn } from '../../../controller/client/run-choices.ts';
import { parseLimits } from '../../../controller/contracts/jobs/amounts.ts';
import type { IJobLimits, IJobOptions, IWork } from '../../../controller/contracts/jobs/options.ts';
import { JOB_LIMITS } from '../../../controller/contracts/limits.ts';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import { parseDuration } from '../../../shared/base/time.ts';
import { decodeText } from '../../../shared/node/json-lines.ts';
import { readNamedFile, whyUnreadable } from '../../../shared/node/named-file.ts';
import { flagName, readStdin } from '../../framework/index.ts';
import { readAgentSettings, readFileChoices, readRules, readSetup } from '../common/index.ts';
import type { ILimitValues } from '../flags.ts';
import type { IBacklogValues, ICommonJobValues } from './flags.ts';

export function readLimits(
  { maxCost, maxTokens, timeLimit }: ILimitValues,
  prefix: string = '',
): IJobLimits | undefined {
  return definedIn(parseLimits({ maxCost, maxTokens, timeLimit }, (key) => `--${prefix}${flagName(key)}`));
}

export function readJobOptions(values: ICommonJobValues): IJobOptions {
  const { provider, account, profile, check, retries, waitForQuota, fallback } = values;
  return {
    provider,
    account,
    profile,
    settings: readAgentSettings(values),
    rules: readRules(values),
    ...readFileChoices(values),
    ...readSetup(values),
    checks: check,
    retries,
    waitForQuota,
    fallback,
  };
}

async function readBacklogText(file: string): Promise<string> {
  try {
    return file === '-' ? await readStdin() : decodeText(readNamedFile(file, 3 * JOB_LIMITS.backlogCharacters));
  } catch (error) {
    throw error instanceof HqError ? error : invalidRequest(`The backlog ${file} ${whyUnreadable(error)}.`);
  }
}

export async function readBatchOptions(file: string, values: IBacklogValues): Promise<Omit<IWork<'batch'>, 'kind'>> {
  const { jobs, format, eachMaxCost: maxCost, eachMaxTokens: maxTokens, eachTimeLimit: timeLimit } = values;
  if (jobs && jobs > JOB_LIMITS.running) throw invalidRequest(`--jobs is at most ${JOB_LIMITS.running}.`);
  const options = {
    ...readJobOptions(values),
    budget: readLimits(values),
    limits: readLimits({ maxCost, maxTokens, timeLimit }, 'each-'),
  };
  const backlog = await readBacklogText(file);
  if (backlog.length > JOB_LIMITS.backlogCharacters)
    throw invalidRequest(`A backlog has at most ${JOB_LIMITS.backlogCharacters} characters.`);
  const isOnDisk = file !== '-' && !/^\/(dev|proc)\//.test(file);
  return { ...options, backlog, format, concurrency: jobs, source: isOnDisk ? realpathSync(file) : undefined };
}

/** A duration back from now, or a date. A date alone starts at midnight in this time zone. */
export function readSince(given: string | undefined): number | undefined {
  if (given === undefined) return undefined;
  const text = given.trim();
  const duration = parseDuration(text);
  const date = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text.length === 10 ? `${text}T00:00` : text) : Number.NaN;
  if (duration === null && Number.isNaN(date))
    throw invalidRequest(`--since takes a duration such as 12h, or a date such as 2030-01-31, and not "${given}".`);
  return Math.max(0, duration === null ? date : Date.now() - duration);
}
