import type { VNode } from 'preact';
import type { IItemDetail } from '../../contracts/history/history.ts';
import { type Project, useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';
import type { IAddress, IItem } from './history.ts';

/** Reads an item's full detail. Returns null if the item has not been saved yet. */
export async function readDetail(
  project: Project,
  address: IAddress | null,
  { id: nativeItemId, turnId }: IItem,
): Promise<IItemDetail | null> {
  return address && turnId ? project.read({ kind: 'item-detail', ...address, turnId, nativeItemId }) : null;
}

interface IImageProps {
  address: IAddress | null;
  item: IItem;
}

function Image({ address, item: { id: nativeItemId, turnId }, index }: IImageProps & { index: number }): VNode {
  const project = useProject();
  const load = async (): Promise<string | null> => {
    if (!address || !turnId) return null;
    const { mediaType, data } = await project.read({ kind: 'item-image', ...address, turnId, nativeItemId, index });
    return `data:${mediaType};base64,${data}`;
  };
  const { value, error } = useControllerQuery(`${nativeItemId} ${index}`, load);
  if (value) return <img src={value} alt={`Attachment ${index + 1}`} />;
  return <span class="chip">{error ? 'This image cannot be shown' : 'Image'}</span>;
}

export function Images({ count, ...props }: IImageProps & { count: number }): VNode | null {
  if (count === 0) return null;
  return (
    <div class="images">
      {Array.from({ length: count }, (_, index) => (
        <Image key={index} index={index} {...props} />
      ))}
    </div>
  );
}
