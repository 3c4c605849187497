import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Empty, Loaded, Page } from '../../../shared/ui/states.tsx';
import type { ICostReport, ISpending } from '../../contracts/threads/spending.ts';
import { formatCost, tokensOf } from '../../contracts/threads/spending-sums.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';
import { Choice } from './parts.tsx';

const DAY_MS = 86_400_000;
const GROUPINGS = [
  ['day', 'By day'],
  ['model', 'By model'],
  ['thread', 'By thread'],
  ['project', 'By project'],
] as const;
const PERIODS = [
  [7, 'Last week'],
  [30, 'Last 30 days'],
  [365, 'Last year'],
] as const;
const SHOWN_ROWS = 366;

/** The bars show cost or, where most of it is unknown, tokens. */
function Chart({ report: { by, rows, total, unpricedModels } }: { report: ICostReport }): VNode {
  const showsCost = total.unpricedTokens < tokensOf(total) / 2;
  const sizeOf = (row: ISpending): number => (showsCost ? row.usd : tokensOf(row));
  const shown = rows.slice(0, SHOWN_ROWS);
  const largest = Math.max(...shown.map(sizeOf));
  const figures = (row: ISpending): VNode => (
    <>
      <td>{tokensOf(row).toLocaleString('en')}</td>
      <td>{formatCost(row)}</td>
    </>
  );
  return (
    <>
      <table class="chart">
        <thead>
          <tr>
            <th scope="col">{by}</th>
            <th scope="col">Share of {showsCost ? 'cost' : 'tokens'}</th>
            <th scope="col">Tokens</th>
            <th scope="col">Cost</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={row.key}>
              <th scope="row">{row.key}</th>
              <td>
                <progress aria-label={row.key} max={largest || 1} value={sizeOf(row)} />
              </td>
              {figures(row)}
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">Total</th>
            <td />
            {figures(total)}
          </tr>
        </tfoot>
      </table>
      {rows.length > shown.length && <p class="muted">The total includes {rows.length - shown.length} more.</p>}
      {total.isEstimate && <p class="muted">~ marks an estimate from list prices.</p>}
      {total.isIncomplete && (
        <p class="muted">+ marks a sum that lacks something, such as a turn that still runs or was cut off.</p>
      )}
      {unpricedModels.length > 0 && (
        <p class="muted">
          No price is known for {unpricedModels.join(', ')}. Give one under "prices" in the configuration.
        </p>
      )}
    </>
  );
}

export function Cost(): VNode {
  const project = useProject();
  const [by, setBy] = useState<ICostReport['by']>('day');
  const [days, setDays] = useState<number>(30);
  const since = new Date(Date.now() - (days - 1) * DAY_MS).setHours(0, 0, 0, 0);
  const query = useControllerQuery(`${by} ${since}`, () => project.hq.cost({ by, since }), 'turns');
  return (
    <Page title="Cost">
      <div class="buttons">
        <Choice label="Rows" value={by} options={GROUPINGS} choose={setBy} />
        <Choice label="Period" value={days} options={PERIODS} choose={setDays} />
      </div>
      <Loaded query={query} what="Adding up">
        {(report) =>
          report.rows.length > 0 ? (
            <Chart report={report} />
          ) : (
            <Empty icon="chart" title="No turn has used any tokens in this time" />
          )
        }
      </Loaded>
    </Page>
  );
}
