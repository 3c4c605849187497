// Arranges results for a terminal: tables for lists, and a line for each field of a record.

import { colors } from 'consola/utils';
import stringWidth from 'string-width';
import type { IHqEvent } from '../../controller/contracts/events/events.ts';
import type { IApproval } from '../../controller/contracts/threads/approvals.ts';
import { type IInvocation, oneLine, plain, printEnvelope, printText, wantsJson } from '../framework/index.ts';
import { describeRequest } from './request-text.ts';

type IRow = Record<string, unknown>;

const CELL_WIDTH = 72;
const PATH_WIDTH = 4096;

/** The fields that get a column in the table of each kind of list, as dotted paths. `--json` has the rest. */
const COLUMNS: Record<string, string[]> = {
  'managed-threads': ['name', 'provider', 'state', 'queuedCount', 'isArchived', 'updatedAt'],
  actions: ['id', 'commandKind', 'progress', 'createdAt', 'turnId'],
  'uncertain-actions': ['id', 'threadId', 'commandKind', 'progress', 'createdAt'],
  'provider-actions': ['id', 'commandKind', 'delivery', 'completion', 'createdAt'],
  models: ['id', 'displayName', 'isDefault', 'efforts'],
  skills: ['name', 'kind', 'isEnabled', 'description'],
  'mcp-tools': ['name', 'isReadOnly', 'description'],
  events: ['sequence', 'type', 'recordedAt', 'threadId'],
  ...Object.fromEntries(
    ['threads', 'sessions', 'active-sessions', 'unstarted-threads'].map((kind) => [
      kind,
      ['nativeId', 'provider', 'state', 'ownership', 'updatedAt', 'name'],
    ]),
  ),
  items: ['id', 'turnId', 'kind', 'text'],
  'session-evidence': ['reference.itemId', 'kind', 'offsetBytes', 'totalBytes', 'text'],
  'session-states': ['sequence', 'recordedAt', 'provider', 'nativeId', 'ownership', 'state', 'reason'],
  'history-search': ['provider', 'nativeId', 'kind', 'excerpt'],
  'live-items': ['kind', 'outcome', 'text'],
};

function isRow(value: unknown): value is IRow {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function label(path: string): string {
  return (path.split('.').at(-1) ?? '').replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}

function show(path: string, value: unknown): string {
  if (value === null || value === undefined || (Array.isArray(value) && value.length === 0)) return '-';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value === 'number' && path.endsWith('At')) return new Date(value).toLocaleString('sv');
  if (Array.isArray(value)) return value.map((each) => show(path, each)).join(', ');
  return isRow(value) ? String(value.message ?? value.label ?? JSON.stringify(value)) : String(value);
}

/**
 * Lays rows out under headings made from the column names. `indent` is how far from the left edge the table will be
 * printed.
 */
export function table(rows: IRow[], indent: number, columns: string[] = Object.keys(rows[0] ?? {})): string {
  const pick = (row: IRow, path: string): unknown =>
    path.split('.').reduce<unknown>((value, key) => (isRow(value) ? value[key] : null), row);
  // People copy IDs and paths, so those are never cut.
  const isWhole = (path: string): boolean => /(id|path)$/i.test(path);
  const cell = (row: IRow, path: string): string =>
    oneLine(show(path, pick(row, path)), isWhole(path) ? PATH_WIDTH : CELL_WIDTH);
  const lines = [
    columns.map((path) => label(path).toUpperCase()),
    ...rows.map((row) => columns.map((path) => cell(row, path))),
  ];
  const widths = columns.map((_path, column) => Math.max(...lines.map((cells) => stringWidth(cells[column] ?? ''))));
  // The last column usually holds prose, and is cut to fit the terminal.
  const room =
    (process.stdout.columns || 120) - indent - widths.slice(0, -1).reduce((sum, width) => sum + width + 2, 0);
  if (!isWhole(columns.at(-1) ?? ''))
    for (const cells of lines) cells.push(oneLine(cells.pop() ?? '', Math.max(room, 20)));
  const [head = '', ...body] = lines.map((cells) =>
    cells
      .map((cell, column) => cell + ' '.repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(cell))))
      .join('  ')
      .trimEnd(),
  );
  return [colors.dim(head), ...body].join('\n');
}

function fields(record: IRow): string {
  const width = Math.max(...Object.keys(record).map((key) => label(key).length));
  const line = ([key, value]: [string, unknown]): string => {
    const rows = Array.isArray(value) && isRow(value[0]) ? value : null;
    const isKeyedList = isRow(value) && Object.values(value).length > 0 && Object.values(value).every(isRow);
    const named = isKeyedList ? Object.entries(value).map(([name, row]) => ({ name, ...(row as IRow) })) : rows;
    const text = named ? table(named, width + 2) : isRow(value) ? fields(value) : plain(show(key, value));
    return `${colors.dim(plain(label(key)).padEnd(width))}  ${text.replaceAll('\n', `\n${' '.repeat(width + 2)}`)}`;
  };
  return Object.entries(record).map(line).join('\n');
}

function layOutPending(approval: IApproval): string {
  const { presentation, ...record } = approval;
  return `${fields({ ...record, digest: presentation?.digest })}\n\n${describeRequest(approval)}`;
}

/** A result for a person to read: a table for a list, and a line for each field of anything else. */
export function layOut(kind: string, result: unknown): string {
  if (result === null) return 'Nothing to show.';
  if (!isRow(result)) return plain(show('', result));
  if (kind === 'approval' && result.presentation) return layOutPending(result as IApproval);
  if (!Array.isArray(result.data)) return fields(result);
  if (result.state === 'unavailable') return 'This cannot be read now. A closed thread needs thread-resume first.';
  if (result.state === 'unsupported') return 'The provider does not offer this. "capabilities" gives the reason.';
  if (result.data.length === 0 && !result.nextCursor) return 'Nothing to show.';
  const next = result.nextCursor
    ? `--cursor ${result.nextCursor}`
    : result.hasMore
      ? `--after-sequence ${result.data.at(-1).sequence}`
      : null;
  const progress = ({ isPaused, completion, delivery }: IRow): unknown =>
    isPaused ? 'paused' : (completion ?? delivery);
  const hasProgress = COLUMNS[kind]?.includes('progress');
  const rows = result.data.map((row: IRow): IRow => (hasProgress ? { ...row, progress: progress(row) } : row));
  return table(rows, 0, COLUMNS[kind]) + (next ? `\nThere is more: add ${next}` : '');
}

/** Prints a result as JSON or, on a terminal, as `layOut` arranges it. */
export function printLaidOut(invocation: IInvocation, kind: string, result: unknown): undefined {
  return wantsJson(invocation) ? printEnvelope(kind, result) : printText(`${layOut(kind, result)}\n`);
}

function eventDetail(event: IHqEvent): string {
  if (event.type === 'action-updated')
    return `${event.receipt.commandKind} ${event.receipt.completion ?? event.receipt.delivery} ${event.actionId}`;
  if (event.type === 'item-updated') return `${event.item.kind} ${event.item.text}`;
  if ('approvalId' in event) return `${event.kind} ${event.approvalId}`;
  if ('headSequence' in event) return `at ${event.headSequence}`;
  return 'state' in event ? event.state : 'name' in event ? event.name : 'text' in event ? event.text : '';
}

/** Prints an event as one line for a person. */
export function printEvent(event: IHqEvent): void {
  const where = `${new Date(event.recordedAt).toLocaleTimeString('sv')} ${String(event.sequence ?? '').padStart(5)} ${(event.threadId ?? '').slice(0, 8).padEnd(8)}`;
  printText(`${colors.dim(where)} ${event.type} ${oneLine(eventDetail(event), CELL_WIDTH)}\n`);
}
