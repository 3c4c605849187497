// The screens that the sidebar and the palette offer.

import type { IIconName } from '../../shared/ui/icon.tsx';
import { connection } from './state/connection.ts';

export type IPlace = [path: string, label: string, icon: IIconName];

export const PROJECT_PLACES: readonly IPlace[] = [
  ['jobs', 'Jobs', 'board'],
  ['tasks', 'Tasks', 'tasks'],
  ['plans', 'Plans', 'plans'],
  ['cost', 'Cost', 'chart'],
  ['quotas', 'Quotas', 'gauge'],
];

/** The places that belong to no one project. */
export function commonPlaces(): IPlace[] {
  const shared: IPlace[] = [
    ['projects', 'Projects', 'folder'],
    ['devices', 'Devices', 'phone'],
  ];
  return [['', 'Inbox', 'inbox'], ['search', 'Search', 'search'], ...(connection.site?.isShared ? shared : [])];
}
