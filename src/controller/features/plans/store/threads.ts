import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { PLAN_LIMITS } from '../../../contracts/limits.ts';
import type { IPlanThread } from '../../../contracts/plans/records.ts';
import {
  admitOwn,
  allRecords,
  type IEffect,
  IS_VISIBLE,
  type IThreadRecord,
  OPEN_STATES,
  requireThread,
  stageOfAction,
  threadsIn,
} from '../../../core/store.ts';
import { interrupt } from './gate.ts';
import { findBinding, type IBinding, type IInputScope, type IPlanView } from './records.ts';

export interface IBoundThread extends IThreadRecord {
  binding: IBinding;
}

/** Lists a plan's threads that are not proved stopped. */
export function liveThreads(db: IDatabase, directory: string): IBoundThread[] {
  return threadsIn(db, [...OPEN_STATES, 'closing', 'uncertain']).flatMap((thread) => {
    const binding = findBinding(db, thread.id);
    return binding?.directory === directory ? { ...thread, binding } : [];
  });
}

function shown({ id: threadId, name, state, binding }: IBoundThread): IPlanThread {
  return { threadId, name, state, plan: binding.context };
}

export function viewThreads(db: IDatabase, directory: string): Pick<IPlanView, 'threads' | 'activeThreads'> {
  const sql = `SELECT thread_id AS id, record FROM hq_plan_binding WHERE directory = ? AND ${IS_VISIBLE} ORDER BY position DESC LIMIT ?`;
  const latest = db.all<{ id: string; record: string }>(sql, directory, PLAN_LIMITS.listed);
  const isActive = ({ state, hasBackgroundWork, binding }: IBoundThread): boolean =>
    state !== 'idle' || hasBackgroundWork || binding.context.kind === 'planning';
  return {
    threads: latest.map(({ id, record }) => shown({ ...requireThread(db, id), binding: JSON.parse(record) })),
    activeThreads: liveThreads(db, directory).filter(isActive).map(shown),
  };
}

/** Moves each of a plan's threads one step toward closed, and returns those that are not closed yet. */
export function stopThreads(db: IDatabase, directory: string): { effects: IEffect[]; left: IPlanThread[] } {
  const threads = liveThreads(db, directory);
  const effects = threads.flatMap((thread): IEffect[] => {
    const { id: threadId, state, activeActionId, activeTurnId, heldBy } = thread;
    if (!OPEN_STATES.includes(state) || state === 'starting') return [];
    if (activeActionId ?? activeTurnId) return interrupt(db, thread);
    return heldBy ? [] : admitOwn(db, { kind: 'thread-close', threadId });
  });
  return { effects, left: threads.map(shown) };
}

/**
 * Lists the plans that a thread's work depends on, and deletes the plan conditions that were stored for its finished
 * inputs.
 */
export function plansOfThread(db: IDatabase, threadId: string): string[] {
  const inputs = db.all<{ id: string }>('SELECT action_id AS id FROM hq_plan_input WHERE thread_id = ?', threadId);
  for (const { id } of inputs)
    if (stageOfAction(db, id) === 'final') db.run('DELETE FROM hq_plan_input WHERE action_id = ?', id);
  const scopes = allRecords<IInputScope>(db, 'SELECT DISTINCT record FROM hq_plan_input WHERE thread_id = ?', threadId);
  const ties = [findBinding(db, threadId), ...scopes.flatMap(({ binding, guard }) => [binding, guard])];
  return [...new Set(ties.flatMap((tie) => tie?.directory ?? []))];
}

/** Whether any thread is bound to a plan, or any input was sent under one. */
export function hasPlanTies(db: IDatabase): boolean {
  return db.get('SELECT 1 FROM hq_plan_binding UNION ALL SELECT 1 FROM hq_plan_input LIMIT 1') !== undefined;
}

export function readBinding(db: IDatabase, threadId: string): IBinding | null {
  return findBinding(db, requireThread(db, threadId).id);
}
