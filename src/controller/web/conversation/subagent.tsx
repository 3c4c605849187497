import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { hasErrorCode } from '../../../shared/base/errors.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Problem } from '../../../shared/ui/states.tsx';
import type { IHistoryItem } from '../../contracts/history/history.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IPage } from '../../contracts/primitives.ts';
import { type Project, useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';
import type { IAddress, IItem } from './history.ts';

interface ISubagentProps {
  /** The item that started the subagent. */
  call: IItem;
  /** The call's result, if the CLI reports that as a separate item. */
  result: IItem | undefined;
  /** The address of the parent conversation. */
  address: IAddress | null;
  /** Renders the subagent's items, which may start more subagents. */
  drawItems(items: IItem[], address: IAddress | null): VNode;
}

/** Reads a subagent's latest saved items, oldest first. One that has only just started has none. */
async function readSaved(project: Project, address: IAddress | null): Promise<IPage<IHistoryItem>> {
  const nothing = { data: [], nextCursor: null };
  if (!address) return nothing;
  const { data, nextCursor } = await project
    .read({ kind: 'items', ...address, limit: LIMITS.pageSize })
    .catch((error: unknown) => (hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND') ? nothing : Promise.reject(error)));
  return { data: data.toReversed(), nextCursor };
}

function Work({ call: { subagentId, text }, address: parent, drawItems }: ISubagentProps): VNode {
  const project = useProject();
  const threadId = project.items.watchedId ?? '';
  const address = parent && subagentId ? { ...parent, nativeId: subagentId } : null;
  const {
    value: saved,
    error,
    reload,
  } = useControllerQuery(`${address?.nativeId}`, () => readSaved(project, address), 'terminals');
  const live = project.items.of(threadId).filter(({ ofSubagentId }) => subagentId && ofSubagentId === subagentId);
  const byId = new Map<string, IItem>([...(saved?.data ?? []), ...live].map((item) => [item.id, item]));
  const items = [...byId.values()].filter((item) => item.kind !== 'user-message' || !text.includes(item.text));
  return (
    <>
      <Problem message={error} retry={reload} />
      {address && saved?.nextCursor && (
        <a href={project.href('session', address.provider, address.nativeId)}>Earlier work</a>
      )}
      {drawItems(items, address)}
    </>
  );
}

/** A subagent, with its task and its own conversation nested under it. */
export function Subagent(props: ISubagentProps): VNode {
  const { call, result } = props;
  const [isOpen, setOpen] = useState(true);
  const [name, ...task] = call.text.split('\n');
  const onToggle = ({ currentTarget }: Event): void => setOpen((currentTarget as HTMLDetailsElement).open);
  return (
    <details class="call" open={isOpen} onToggle={onToggle}>
      <summary>
        <Icon name="chevron" />
        <Icon name="people" />
        <span class="name">Subagent</span>
        <code>{name?.slice(0, 300)}</code>
        {result?.outcome === 'failed' && <span class="badge bad">failed</span>}
        {result?.outcome === 'denied' && <span class="badge warn">Denied</span>}
      </summary>
      {isOpen && (
        <div class="subagent-work">
          {task.length > 0 && <p class="task">{task.join('\n')}</p>}
          <Work {...props} />
          {result?.outcome === 'failed' && <p class="task">{result.text}</p>}
        </div>
      )}
    </details>
  );
}
