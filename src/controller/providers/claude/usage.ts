import { z } from 'zod';
import type { IProviderUsage, IProviderUsageWindow } from '../port-reads.ts';
import { knownMembers, optional, optionalFlag, textOrNull } from '../wire.ts';

const GROUP_MINUTES: Partial<Record<string, number>> = { session: 300, weekly: 10_080 };

const resetsAt = textOrNull.transform((text): number | null => Date.parse(text ?? '') || null);
const named = optional(z.object({ id: textOrNull, display_name: textOrNull }));

const RowSchema = z.object({
  kind: z.string(),
  group: textOrNull,
  percent: z.number(),
  resets_at: resetsAt,
  scope: optional(z.object({ model: named, surface: named })),
  is_active: optionalFlag,
});
type IRow = z.infer<typeof RowSchema>;

const MeterSchema = z.object({ utilization: z.number(), resets_at: resetsAt, display_name: textOrNull });

const ReplySchema = z.object({
  rate_limits: optional(z.looseObject({ limits: knownMembers(RowSchema), model_scoped: knownMembers(MeterSchema) })),
});

/**
 * Converts named usage meters, such as `five_hour`, to rows like those under `limits`. The CLI may report its rate
 * limits in either shape.
 */
function metersAsRows({ model_scoped, ...meters }: NonNullable<z.infer<typeof ReplySchema>['rate_limits']>): IRow[] {
  const toRow = (kind: string, { utilization, resets_at, display_name }: z.infer<typeof MeterSchema>): IRow => ({
    kind,
    group: kind === 'five_hour' ? 'session' : 'weekly',
    percent: utilization,
    resets_at,
    scope: display_name ? { model: { id: null, display_name }, surface: undefined } : undefined,
    is_active: kind === 'five_hour' || kind === 'seven_day',
  });
  const fixed = Object.entries(meters).flatMap(([kind, value]): IRow[] => {
    const { data } = MeterSchema.safeParse(value);
    return data && /^(five_hour$|seven_day)/.test(kind) ? [toRow(kind, data)] : [];
  });
  return [...fixed, ...model_scoped.map((meter) => toRow('model_scoped', meter))];
}

function toWindow({ kind, group, percent, resets_at, scope }: IRow): IProviderUsageWindow {
  const model = scope?.model ? { id: scope.model.id, displayName: scope.model.display_name } : null;
  const surface = scope?.surface?.display_name ?? null;
  const label =
    [model?.displayName ?? model?.id, surface].filter(Boolean).join(', ') ||
    (kind.match(/^seven_day_(.+)/)?.[1] ?? null);
  return {
    bucketId: 'claude',
    id: model || surface ? `${kind}:${label}` : kind,
    label,
    nativeKind: kind,
    group,
    scope: model || surface ? { model, surface } : null,
    usedPercent: percent,
    windowMinutes: GROUP_MINUTES[group ?? ''] ?? null,
    resetsAt: resets_at,
  };
}

/** Parses the reply to `get_usage`. With an API key it has no rate-limit windows. */
export function readUsage(reply: unknown): IProviderUsage {
  const limits = ReplySchema.parse(reply).rate_limits;
  const rows = !limits ? [] : limits.limits.length > 0 ? limits.limits : metersAsRows(limits);
  const isExhausted = rows.some(({ is_active, percent }) => is_active && percent >= 100);
  return { windows: rows.map(toWindow), isExhausted, ordinaryUsageAllowed: null, credits: null, resetCredits: null };
}
