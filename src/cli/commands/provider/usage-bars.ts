import type { IUsage, IUsageWindow } from '../../../controller/contracts/catalog/accounts.ts';
import { drawBar } from '../../terminal/index.ts';

const PERIOD_NAMES = { 'five-hour': '5 hours', 'seven-day': '7 days' };

function duration(ms: number): string {
  const minutes = Math.round(Math.abs(ms) / 60_000);
  if (minutes < 60) return `${minutes} min`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h ${minutes % 60} min` : `${Math.round(minutes / 1440)} days`;
}

export function describeReset(resetsAt: number): string {
  const left = resetsAt - Date.now();
  const at = new Date(resetsAt).toLocaleString('sv').slice(0, 16);
  return left > 0 ? `resets in ${duration(left)}, at ${at}` : `was reset at ${at}`;
}

function windowName({ period, windowMinutes, id, label }: IUsageWindow): string {
  const span = period !== 'other' ? PERIOD_NAMES[period] : windowMinutes ? duration(windowMinutes * 60_000) : id;
  return label ? `${span}, ${label}` : span;
}

export function describeUsage({ provider, state, observedAt, windows, credits, resetCredits }: IUsage): string {
  const width = Math.max(0, ...windows.map((window) => windowName(window).length));
  const bars = windows.map((window): string => {
    const used = `${Math.round(window.usedPercent)}% used`.padStart(9);
    return `${windowName(window).padEnd(width)}  ${drawBar(window.usedPercent)} ${used}${window.resetsAt ? `, ${describeReset(window.resetsAt)}` : ''}`;
  });
  const headline = {
    available: 'within its quota',
    exhausted: 'quota used up',
    stale: `out of date, as read ${duration(Date.now() - (observedAt ?? 0))} ago`,
    unavailable: 'no quota to show. It may be missing, signed out or on an API key',
  }[state];
  const balances = (credits ?? []).map(
    ({ bucketId, isUnlimited, hasCredits, balance }) =>
      `Credits (${bucketId}): ${isUnlimited ? 'unlimited' : (balance ?? (hasCredits ? 'some' : 'none'))}`,
  );
  const resets = resetCredits?.availableCount ? [`Resets that can be redeemed: ${resetCredits.availableCount}`] : [];
  return [`${provider}: ${headline}`, ...[...bars, ...balances, ...resets].map((line) => `  ${line}`)].join('\n');
}
