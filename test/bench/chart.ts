import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { median, quantile } from './measure.ts';

const [WIDTH, LABEL, BAR, ROW, TOP] = [720, 190, 450, 30, 44];

/** Draws the time to a first answer: a bar for the median, and a line from the 10th to the 90th percentile. */
export function writeChart(contenders) {
  const rows = contenders.toSorted((a, b) => median(a.first) - median(b.first));
  const scale = BAR / Math.max(...rows.map(({ first }) => quantile(first, 0.9)));
  const marks = rows.map(({ name, first }, index) => {
    const [low, middle, high] = [0.1, 0.5, 0.9].map((share) => Math.round(LABEL + quantile(first, share) * scale));
    const y = TOP + index * ROW;
    return `<text x="${LABEL - 10}" y="${y + 14}" text-anchor="end">${name.replace(', executable', '')}</text>
<rect x="${LABEL}" y="${y}" width="${middle - LABEL}" height="20" rx="2" fill="${name.startsWith('jg-') ? '#4f46e5' : '#b8bcc6'}"/>
<path d="M${low} ${y + 10}H${high}" stroke="#1c1c22"/>
<text x="${high + 8}" y="${y + 14}">${Math.round(median(first)).toLocaleString('en')} ms</text>`;
  });
  const title = 'From no conversation to the first answer of Claude Code';
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${TOP + rows.length * ROW + 6}" font-family="sans-serif" font-size="13" fill="#1c1c22">
<title>${title}</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="24" font-weight="bold">${title}</text>
${marks.join('\n')}
</svg>
`;
  writeFileSync(join(import.meta.dir, '../../docs/internals/performance.svg'), svg);
}
