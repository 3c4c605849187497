// Reads limits as people type them. Nothing here loads zod.

import { invalidRequest } from '../../../shared/base/errors.ts';
import { parseDuration } from '../../../shared/base/time.ts';
import type { IJobLimits } from './options.ts';

export type ITypedLimits = Partial<Record<'maxCost' | 'maxTokens' | 'timeLimit', string | undefined>>;

function parseCost(text: string): number | null {
  return Number(/^\$?(\d*\.?\d+)$/.exec(text.trim())?.[1]) || null;
}

function parseTokens(text: string): number | null {
  const [, count = '', unit = ''] =
    /^(\d{1,3}(?:[,_]\d{3})+|\d+(?:\.\d+)?)\s*([km]?)$/.exec(text.trim().toLowerCase()) ?? [];
  return Math.round(Number(count.replace(/[,_]/g, '')) * ({ k: 1e3, m: 1e6 }[unit] ?? 1)) || null;
}

/** `nameOf` gives each limit's name as it was typed, for an error. */
export function parseLimits(typed: ITypedLimits, nameOf: (key: keyof ITypedLimits) => string): IJobLimits {
  const read = (
    key: keyof ITypedLimits,
    parse: (text: string) => number | null,
    example: string,
  ): number | undefined => {
    const text = typed[key];
    const value = text === undefined ? undefined : parse(text);
    if (value === null || value === 0) throw invalidRequest(`${nameOf(key)} takes ${example}, and not "${text}".`);
    return value;
  };
  const limits = {
    maxCost: read('maxCost', parseCost, 'US dollars above zero, such as 2.50'),
    maxTokens: read('maxTokens', parseTokens, 'a count such as 500k or 2M'),
    timeLimitMs: read('timeLimit', parseDuration, 'a duration with its unit, such as 90s, 30m or 2h'),
  };
  return Object.fromEntries(Object.entries(limits).filter(([, value]) => value !== undefined));
}
