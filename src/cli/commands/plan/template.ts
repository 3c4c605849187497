import { randomUUID } from 'node:crypto';

function numbers(count: number): number[] {
  return Array.from({ length: count }, (_unused, index) => index + 1);
}

export function planTemplate(title: string, milestoneCount: number): string {
  const now = new Date().toISOString();
  const criteria = numbers(Math.max(1, milestoneCount)).map(
    (number) => `- AC${number}: Something that can be checked.\n`,
  );
  return `---
protocol: "0.2"
id: ${randomUUID()}
revision: 1
status: pending
created_at: "${now}"
updated_at: "${now}"
---

# ${title}

## Goal

What is to be true when the work is done, and why.

## Acceptance criteria

${criteria.join('')}`;
}

export function milestonesTemplate(count: number): string {
  const rows = numbers(count).map((number) => `| ${number} | Step ${number} |\n`);
  const sections = numbers(count).map(
    (number) => `
## Milestone ${number}: Step ${number}

**Status:** pending
**Milestone ID:** ${randomUUID()}
**Acceptance criteria:** AC${number}

What to build in this step.
`,
  );
  return `# Milestones\n\n## Overview\n\n| # | Milestone |\n|---|---|\n${rows.join('')}${sections.join('')}`;
}
