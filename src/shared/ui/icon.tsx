import type { VNode } from 'preact';

const PATHS = {
  inbox: 'M3 13h5l1.5 3h5L16 13h5M5.5 5h13L21 13v6H3v-6z',
  search: 'M11 4a7 7 0 100 14 7 7 0 000-14zM21 21l-5-5',
  tasks: 'M5 4v11a3 3 0 003 3h5M5 9h8M13 6h7v6h-7zM13 15h7v6h-7z',
  plans: 'M4 6l1.5 1.5L8 5M4 12l1.5 1.5L8 11M4 18h4M12 6h8M12 12h8M12 18h8',
  board: 'M4 4h4v16H4zM10 4h4v10h-4zM16 4h4v13h-4z',
  chart: 'M4 20h16M7 16v-4M12 16V5M17 16V9',
  gauge: 'M4.5 18a9 9 0 1115 0M12 14l4-5',
  folder: 'M3 7a2 2 0 012-2h4l2 2h8a2 2 0 012 2v8a2 2 0 01-2 2H5a2 2 0 01-2-2z',
  phone: 'M8 3h8a2 2 0 012 2v14a2 2 0 01-2 2H8a2 2 0 01-2-2V5a2 2 0 012-2zM11 18h2',
  up: 'M12 19V5M6 11l6-6 6 6',
  plus: 'M12 5v14M5 12h14',
  menu: 'M4 6h16M4 12h16M4 18h16',
  theme: 'M20 14.5A8 8 0 019.5 4 8 8 0 1020 14.5z',
  bell: 'M6 16v-5a6 6 0 0112 0v5l2 2H4zM10 21h4',
  terminal: 'M5 7l5 5-5 5M12 18h7',
  file: 'M6 3h8l4 4v14H6zM14 3v4h4',
  tool: 'M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9',
  clip: 'M20 11l-8.5 8.5a5 5 0 01-7-7L13 4a3.5 3.5 0 015 5l-8.5 8.5a1.8 1.8 0 01-2.5-2.5L15 7',
  spark: 'M12 3l2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2z',
  close: 'M6 6l12 12M18 6L6 18',
  check: 'M5 13l4 4L19 7',
  chevron: 'M9 6l6 6-6 6',
  down: 'M12 5v14M6 13l6 6 6-6',
  branch: 'M7 4v16M17 4v3a5 5 0 01-5 5H7',
  alert: 'M12 4l9 16H3zM12 10v4M12 17v.5',
  people:
    'M9 5a3.5 3.5 0 100 7 3.5 3.5 0 000-7zM2.5 20a6.5 6.5 0 0113 0M16 5.3a3.5 3.5 0 010 6.4M18 14.5a6.5 6.5 0 013.5 5.5',
  person: 'M12 4a4 4 0 100 8 4 4 0 000-8zM4.5 20.5a7.5 7.5 0 0115 0',
  chat: 'M4 5h16v11H10l-4 4v-4H4z',
  sliders: 'M4 8h9M17 8h3M4 16h3M11 16h9M15 5v6M9 13v6',
  stop: 'M7 7h10v10H7z',
};

export type IIconName = keyof typeof PATHS;

export function Icon({ name }: { name: IIconName }): VNode {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
