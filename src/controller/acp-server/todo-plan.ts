import type { PlanEntry } from '@agentclientprotocol/sdk';

const STEP = /^- \[([ x])\] (.*?)( \(in progress\))?$/;
const CREATED_TASK = /^Task (#\d+) created/;
const UPDATED_TASK = /^Updated task (#\d+)/;

function parseSteps(checklist: string): PlanEntry[] {
  return checklist.split('\n').flatMap((line): PlanEntry[] => {
    const [, mark, content, remark] = STEP.exec(line) ?? [];
    if (content === undefined) return [];
    return [{ content, priority: 'medium', status: mark === 'x' ? 'completed' : remark ? 'in_progress' : 'pending' }];
  });
}

/** An agent's to-do list as the protocol's plan, which is always sent whole. */
export class TodoPlan {
  #entries = new Map<string, PlanEntry>();

  /**
   * Takes the text of a `todo-list` item, and gives the whole plan. `result` is what the agent was told of the call.
   * It shows whether the item is the whole list, or only one of Claude Code's numbered tasks.
   */
  apply(checklist: string, result: string = ''): PlanEntry[] {
    const steps = parseSteps(checklist);
    const [step] = steps;
    const number = (CREATED_TASK.exec(result) ?? UPDATED_TASK.exec(result))?.[1];
    if (step && number) {
      const isUnnamed = step.content === `Task ${number}`;
      this.#entries.set(number, {
        ...step,
        content: (isUnnamed && this.#entries.get(number)?.content) || step.content,
      });
    } else {
      this.#entries = new Map(steps.map((each, index) => [String(index), each]));
    }
    return [...this.#entries.values()];
  }
}
