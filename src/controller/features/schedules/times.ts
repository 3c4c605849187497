// Works out when a schedule is due.

import { Cron } from 'croner';
import type { HqError } from '../../../shared/base/errors.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { parseDuration } from '../../../shared/base/time.ts';

const FURTHEST_MS = 100 * 365 * 86_400_000;
/** Stands for a time of day, a date, or both, with or without an offset from UTC. */
const MOMENT = /^(?:(\d{4}-\d\d-\d\d)(?:[t ]+|$))?(?:(\d\d?):(\d\d)(?::(\d\d))?)?\s*(z|[-+]\d\d:\d\d)?$/i;

/** The first time after `after` that a cron expression names. Null if there is none. */
export function nextTime(cron: string, timeZone: string, after: number): number | null {
  // A fixed time of day comes once on a day when the clocks change, and a wildcard follows the hours as they pass.
  return (
    new Cron(cron, { timezone: timeZone, fixedTimeRule: 'no-wildcard' }).nextRun(new Date(after))?.getTime() ?? null
  );
}

export function firstTimeOfCron(cron: string, timeZone: string, now: number): number {
  const problem = (reason: string): HqError =>
    invalidRequest(
      `"${cron}" ${reason} It has five fields, as in "0 2 * * 1-5": minute, hour, day of the month, month and weekday.`,
    );
  if (!cron.startsWith('@') && cron.split(/\s+/).length !== 5) throw problem('is no cron expression.');
  let first: number | null;
  try {
    first = nextTime(cron, timeZone, now);
  } catch (error) {
    throw problem(`is no cron expression: ${(error as Error).message.replace(/^\w+: |\.$/g, '')}.`);
  }
  if (first === null) throw problem('names no time that will come.');
  return first;
}

function parseMoment(text: string, timeZone: string, now: number): number | null {
  const [, date, hour, minute = '00', second = '00', offset] = MOMENT.exec(text) ?? [];
  if (!date) return hour && !offset ? nextTime(`${second} ${minute} ${hour} * * *`, timeZone, now) : null;
  const local = `${date}T${(hour ?? '0').padStart(2, '0')}:${minute}:${second}`;
  if (!new Date(`${local}Z`).toISOString().startsWith(local)) return null;
  return offset
    ? Date.parse(local + offset.toUpperCase())
    : (new Cron(local, { timezone: timeZone }).getOnce()?.getTime() ?? null);
}

/** The time that a person means by a time of day, a date and a time, or a delay. */
export function timeOf(at: string, timeZone: string, now: number): number {
  const delayMs = parseDuration(at.replace(/^(in\s+|\+)/i, ''));
  let time: number | null = null;
  try {
    time = delayMs ? now + delayMs : parseMoment(at, timeZone, now);
  } catch {
    // A field is out of range, which the error below reports.
  }
  if (time === null || Number.isNaN(time))
    throw invalidRequest(`"${at}" is no time. Give one such as 23:00, 2030-01-31T23:00 or 2h.`);
  if (time > now + FURTHEST_MS) throw invalidRequest(`${at} is more than a hundred years away.`);
  if (time <= now) throw invalidRequest(`${at} has passed in ${timeZone}.`);
  return time;
}
